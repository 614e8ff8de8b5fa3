/** What is posted, as JSON. */
export interface Notification {
  /** The same in a repeat, and also sent as the header `Idempotency-Key`. */
  readonly id: string
  readonly alarm: string
  /** `GATEWAY/SENSOR` */
  readonly sensor: string
  readonly since: string
  readonly at: string
}

const TIMEOUT_MS = 10_000

/** Resolves only once the receiver has taken the notification. */
export async function post(url: string, notification: Notification): Promise<void> {
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'Content-Type': 'application/json', 'Idempotency-Key': notification.id },
    body: JSON.stringify(notification),
    // Followed, a redirection would turn the POST into a GET, whose success would prove nothing.
    redirect: 'error',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  })
  await response.body?.cancel()
  if (!response.ok) throw new Error(`the receiver answered ${response.status}`)
}
