const js = require("@eslint/js");
const ts = require("typescript-eslint");

// Each folder, and the folders it may import. CONTRIBUTING.md gives the reasons.
const belowNode = ["catalog", "facts", "recipes", "ssh", "disk"];
const layers = {
  catalog: [],
  facts: ["catalog"],
  recipes: ["catalog", "facts"],
  disk: [],
  fleet: ["catalog", "recipes", "disk"],
  ssh: [],
  node: belowNode,
  plan: [...belowNode, "node", "fleet"],
  audit: [...belowNode, "node", "fleet", "plan"],
  provider: [...belowNode, "node"],
  components: [...belowNode, "node", "fleet", "plan", "provider"],
  cli: [...belowNode, "node", "fleet", "plan", "audit", "provider", "components"],
};
const loadsPulumi = ["provider", "components", "cli"];
const pure = ["catalog", "facts", "recipes"];

// no-restricted-imports sees neither import() nor require(). A selector's regex cannot hold a slash.
function lazyLoad({ regex, message }) {
  const loads =
    "ImportExpression, CallExpression[callee.name=/^(require|load)$/], CallExpression[callee.callee.name='createRequire']";
  return { selector: `:matches(${loads}) > Literal[value=/${regex.replaceAll("/", "\\x2f")}/]`, message };
}

const importRules = Object.entries(layers).map(([layer, allowed]) => {
  const forbidden = [...Object.keys(layers), "test"].filter((it) => it !== layer && !allowed.includes(it));
  const patterns = [
    { regex: `^(\\.\\./)+(${forbidden.join("|")})(/|$)`, message: `${layer}/ may not import that folder.` },
  ];
  if (!loadsPulumi.includes(layer)) {
    patterns.push({ regex: "^@pulumi/", message: `${layer}/ must not load Pulumi.` });
  }
  if (pure.includes(layer)) {
    patterns.push({
      regex: "^(node:)?(fs|child_process|net|https?|os|module|dns|worker_threads)(/|$)",
      message: `${layer}/ is pure.`,
    });
  }
  return {
    files: [`${layer}/**/*.{ts,tsx}`],
    rules: {
      "no-restricted-imports": ["error", { patterns }],
      "no-restricted-syntax": ["error", ...patterns.map(lazyLoad)],
    },
  };
});

module.exports = ts.config(
  { ignores: ["dist", ".carry"] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    files: ["**/*.{ts,tsx}"],
    ignores: ["test/**"],
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      // What few runs need is loaded where it is used, in the one form that the bundler follows.
      "@typescript-eslint/no-require-imports": "off",
    },
  },
  {
    files: ["**/*.js"],
    languageOptions: { sourceType: "commonjs", globals: { process: "readonly", console: "readonly" } },
    rules: { "@typescript-eslint/no-require-imports": "off" },
  },
  ...importRules,
);
