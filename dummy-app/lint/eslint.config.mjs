// From dummy-app/: eslint --config lint/eslint.config.mjs shop
// It imports no package, so ESLint can be installed anywhere. No planted bug breaks these rules.

const globals = ['AbortSignal', 'URL', 'URLSearchParams', 'console', 'fetch', 'process'];

const rules = [
  'array-callback-return',
  'constructor-super',
  'eqeqeq',
  'for-direction',
  'getter-return',
  'no-async-promise-executor',
  'no-case-declarations',
  'no-cond-assign',
  'no-const-assign',
  'no-constant-binary-expression',
  'no-constant-condition',
  'no-debugger',
  'no-dupe-class-members',
  'no-dupe-else-if',
  'no-dupe-keys',
  'no-duplicate-case',
  'no-duplicate-imports',
  'no-empty',
  'no-eval',
  'no-fallthrough',
  'no-func-assign',
  'no-import-assign',
  'no-invalid-regexp',
  'no-irregular-whitespace',
  'no-prototype-builtins',
  'no-redeclare',
  'no-self-assign',
  'no-shadow',
  'no-sparse-arrays',
  'no-throw-literal',
  'no-undef',
  'no-unreachable',
  'no-unsafe-finally',
  'no-unsafe-negation',
  'no-unsafe-optional-chaining',
  'no-unused-vars',
  'no-useless-catch',
  'no-useless-escape',
  'no-var',
  'prefer-const',
  'use-isnan',
  'valid-typeof',
];

export default [
  {
    files: ['**/*.js'],
    languageOptions: {
      ecmaVersion: 2022,
      sourceType: 'module',
      globals: Object.fromEntries(globals.map((name) => [name, 'readonly'])),
    },
    rules: Object.fromEntries(rules.map((name) => [name, 'error'])),
  },
];
