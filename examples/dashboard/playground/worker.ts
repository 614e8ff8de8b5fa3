import type { Choices } from './choices.js'
import { run } from './run.js'

addEventListener('message', ({ data }: MessageEvent<Choices>) => postMessage(run(data)))
