import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["build", "pkg", "src/generated", "demo/dist", "test/cases/usage.ts"] },
  js.configs.recommended,
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  {
    // A test's body runs in the browser, where the harness sets these globals.
    files: ["**/*.js"],
    languageOptions: {
      globals: { ...globals.node, ...globals.browser, ww: "readonly", check: "readonly" },
    },
  },
);
