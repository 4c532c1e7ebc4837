# Builds the package and publishes the demo page. In the repository's settings,
# the source for Pages must be "GitHub Actions".
name: Pages

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages
  cancel-in-progress: false

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Install the wasm tools
        run: |
          rustup update stable
          rustup target add wasm32-unknown-unknown
          cargo install wasm-pack --locked
      - name: Build the package and the page's scripts
        working-directory: web
        run: npm ci && npm run build
      - name: Gather the site
        run: |
          mkdir -p _site/web
          cp index.html _site/
          cp -r web/pkg web/demo _site/web/
      - uses: actions/upload-pages-artifact@v4

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
