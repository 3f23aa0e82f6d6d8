// The lint rules for all the project's JavaScript. The patterns are relative to the root of the
// repository, from where `scripts/check-js` runs ESLint.
import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['**/target', 'fixtures/frameworks/built', 'fixtures/streamlit/venv'] },
  { files: ['**/*.jsx'], languageOptions: { parserOptions: { ecmaFeatures: { jsx: true } } } },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: { eqeqeq: 'error', 'prefer-const': 'error', 'no-eval': 'error' },
  },
  { files: ['benches/**/*.js'], languageOptions: { globals: globals.node } },
  { files: ['fixtures/cases/**/*.js'], languageOptions: { globals: globals.serviceworker } },
  // `no-unused-vars` does not count the use of a component in JSX, so capitalised names are exempt.
  { files: ['**/*.jsx'], rules: { 'no-unused-vars': ['error', { varsIgnorePattern: '^[A-Z]' }] } },
];
