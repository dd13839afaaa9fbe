function splitDebian(version: string): string[] {
  const colon = version.indexOf(":");
  const rest = version.slice(colon + 1);
  const hyphen = rest.lastIndexOf("-");
  const epoch = colon < 0 ? "0" : version.slice(0, colon);
  return hyphen < 0 ? [epoch, rest, ""] : [epoch, rest.slice(0, hyphen), rest.slice(hyphen + 1)];
}

/** dpkg sorts `~` before the end of the text, and letters before all other characters. */
function weight(character: string | undefined): number {
  if (character === undefined) return 0;
  if (character === "~") return -1;
  return character.charCodeAt(0) + (/[A-Za-z]/.test(character) ? 0 : 256);
}

function compareDebianPart(a: string, b: string): number {
  const [left, right] = [[...a.matchAll(/(\D*)(\d*)/g)], [...b.matchAll(/(\D*)(\d*)/g)]];
  for (let i = 0; i < Math.max(left.length, right.length); i++) {
    const [, leftText = "", leftDigits = ""] = left[i] ?? [];
    const [, rightText = "", rightDigits = ""] = right[i] ?? [];
    for (let j = 0; j < Math.max(leftText.length, rightText.length); j++) {
      const difference = weight(leftText[j]) - weight(rightText[j]);
      if (difference !== 0) return Math.sign(difference);
    }
    // Time stamps in versions can be longer than a double holds.
    const difference = BigInt(leftDigits) - BigInt(rightDigits);
    if (difference !== 0n) return difference < 0n ? -1 : 1;
  }
  return 0;
}

/** Orders package versions as dpkg does. */
export function compareDebian(a: string, b: string): number {
  const right = splitDebian(b);
  for (const [i, part] of splitDebian(a).entries()) {
    const order = compareDebianPart(part, right[i] ?? "");
    if (order !== 0) return order;
  }
  return 0;
}
