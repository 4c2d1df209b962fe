# Publishes the playground for each tag such as v1.2.3. The branch gh-pages keeps every release.
name: Pages

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

concurrency:
  group: pages
  cancel-in-progress: false

jobs:
  publish:
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Check that the tag is the version
        run: grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - name: Build
        run: ./dev page
      - name: Add the release to those before it
        run: |
          if [ -n "$(git ls-remote --heads origin gh-pages)" ]; then
            git fetch --depth 1 origin gh-pages:gh-pages
            git worktree add site gh-pages
          else
            git worktree add --orphan -b gh-pages site
          fi
          # A second attempt at this job finds the release there.
          if [ ! -d "site/$GITHUB_REF_NAME" ]; then
            tools/add_release.py dist site "$GITHUB_REF_NAME"
            git -C site add --all
            git -C site -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' \
              commit -m "Add $GITHUB_REF_NAME"
            git -C site push origin gh-pages
          fi
      - uses: actions/upload-pages-artifact@v3
        with:
          path: site
      - id: deploy
        uses: actions/deploy-pages@v4
