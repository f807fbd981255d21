name: Release

# Builds and tries the wheels and the sdist. For a tag, it attaches them to a draft release.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          manylinux: "2014"
      - name: Install the wheel and use it
        shell: bash
        run: |
          wheel=$(ls dist/*.whl)
          python -m pip install "${wheel}[report]"
          cd "$RUNNER_TEMP"
          rjacgh demo -o demo
          rjacgh call demo/tumour.tsv -o out
          rjacgh call demo/tumour.tsv -o out
          rjacgh export out -o calls.seg
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.runner }}
          path: dist

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - name: Install the sdist and use it
        run: |
          python -m pip install dist/*.tar.gz
          rjacgh demo -o "$RUNNER_TEMP/demo"
      - uses: actions/upload-artifact@v4
        with:
          name: dist-source
          path: dist

  release:
    if: github.ref_type == 'tag'
    needs: [wheel, sdist]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          test -f "dist/rjacgh-${GITHUB_REF_NAME#v}.tar.gz"
          gh release create "$GITHUB_REF_NAME" dist/* --draft --generate-notes --repo "$GITHUB_REPOSITORY"
