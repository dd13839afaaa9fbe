// Fails if a file that is not apt's own runs apt or dpkg, or names their folders. ESLint checks the imports.
const { execFileSync } = require("node:child_process");
const { readFileSync } = require("node:fs");

const aptsOwn = /(^|\/)apt[/.]/;
// Log patterns and the texts of audit's rules quote apt.
const unchecked = /^(test|bench|examples|scripts|diagnose|audit\/rules)\//;
const maySourceApt = [
  "platform/packages.sh",
  "platform/linux/files/download.sh",
  "node/probe/parts.sh",
  "audit/probe/repositories.sh",
  "audit/probe/updates.sh",
];

const folder = String.raw`\\?/(etc|usr\\?/lib|var\\?/(lib|log|cache))\\?/(apt|dpkg)\b`;
const command = String.raw`((fixed_|cached_)?apt_(get|cache)|apt-[a-z]+|dpkg(-[a-z]+)?|apt(?= +(-|install|remove|update)))`;
const inShell = new RegExp(String.raw`${folder}|(?<![\w./-])${command}(?![\w:./-])`);
// In TypeScript a message may name them too, so only the start of a string or a regular expression counts.
const inTypeScript = new RegExp(String.raw`["^]${folder}|"${command} |"[./]*platform/apt/`);

/** The line without a comment, and without the text of a message. */
function codeOf(line) {
  return line.replace(/(^|\s)#\s.*/, "").replace(/\b(die|note)( +"(\\.|\$(?!\()|[^"\\$])*")+/g, "");
}

function namesApt(file, line) {
  if (!file.endsWith(".sh")) return inTypeScript.test(line);
  if (/^\s*\. .*\/apt[/.]/.test(line)) return !maySourceApt.includes(file);
  return inShell.test(codeOf(line));
}

function problemsIn(file, text) {
  if (aptsOwn.test(file) || unchecked.test(file)) return [];
  return text
    .split("\n")
    .flatMap((line, i) => (namesApt(file, line) ? `${file}:${i + 1}: ${line.trim()}` : []));
}

module.exports = { problemsIn };

if (require.main === module) {
  const files = execFileSync("git", ["ls-files", "-z", "*.sh", "*.ts", "*.tsx"], { encoding: "utf8" });
  const problems = files
    .split("\0")
    .filter(Boolean)
    .flatMap((file) => problemsIn(file, readFileSync(file, "utf8")));
  if (problems.length > 0) {
    console.error(`${problems.join("\n")}\nUse platform/packages.sh, or platformOf(facts).packages.`);
    process.exitCode = 1;
  }
}
