/** The names in the text of a row pattern, as the compiler reads them. */
export type NamesIn<Pattern extends string> = string extends Pattern
  ? string
  : NameOnly<Words<Pattern, Separators>>

type Separators = [' ', '\n', '\r', '\t', '|', '(', ')', ',', '*', '+', '?', '{', '}']

type Words<Text extends string, Remaining> = Remaining extends [
  infer Separator extends string,
  ...infer Others,
]
  ? Words<Split<Text, Separator>, Others>
  : Text

/** Each of `Text` in pieces. The call to itself comes last, so the compiler allows a thousand. */
type Split<
  Text extends string,
  Separator extends string,
  Pieces extends string = never,
> = Text extends `${infer Piece}${Separator}${infer Rest}`
  ? Split<Rest, Separator, Pieces | Piece>
  : Pieces | Text

type NameOnly<Word extends string> = Word extends '' | `${Digit}${string}`
  ? never
  : Lowercase<Word> extends 'permute'
    ? never
    : Word

type Digit = 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9
