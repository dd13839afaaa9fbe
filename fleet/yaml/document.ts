import * as yaml from "yaml";

export const MAX_DEPTH = 100;

/** The library has no limit on nesting: a deep text takes gigabytes, and then overflows the stack. */
function* shallowTokens(text: string, parser: yaml.Parser): Generator<yaml.CST.Token> {
  for (const lexeme of new yaml.Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length <= MAX_DEPTH + 1) continue;
    throw new yaml.YAMLParseError([parser.offset, parser.offset], "RESOURCE_EXHAUSTION", "It is too deep");
  }
  yield* parser.end();
}

/** As `yaml.parseDocument`, but it stops at once where the text goes deeper than `MAX_DEPTH`. */
export function parseDocument(
  text: string,
  lines: yaml.LineCounter,
  options: yaml.ParseOptions & yaml.DocumentOptions & yaml.SchemaOptions,
): yaml.Document {
  lines.addNewLine(0);
  const tokens = shallowTokens(text, new yaml.Parser(lines.addNewLine));
  try {
    const [first = new yaml.Document(), second] = new yaml.Composer(options).compose(
      tokens,
      true,
      text.length,
    );
    if (second)
      first.errors.push(new yaml.YAMLParseError([second.range[0], second.range[1]], "MULTIPLE_DOCS", ""));
    return first;
  } catch (error) {
    if (!(error instanceof yaml.YAMLParseError)) throw error;
    return Object.assign(new yaml.Document(), { errors: [error] });
  }
}
