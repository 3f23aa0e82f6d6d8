import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['target', 'fixtures/frameworks/built', 'fixtures/streamlit/venv'] },
  { files: ['**/*.jsx'], languageOptions: { parserOptions: { ecmaFeatures: { jsx: true } } } },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: { eqeqeq: 'error', 'prefer-const': 'error', 'no-eval': 'error' },
  },
  { files: ['benches/**/*.js'], languageOptions: { globals: globals.node } },
  { files: ['fixtures/cases/**/*.js'], languageOptions: { globals: globals.serviceworker } },
  // The rule cannot see that JSX uses a component.
  { files: ['**/*.jsx'], rules: { 'no-unused-vars': ['error', { varsIgnorePattern: '^[A-Z]' }] } },
];
