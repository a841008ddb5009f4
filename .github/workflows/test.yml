name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.system }}, Python ${{ matrix.python }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: ubuntu-latest, python: "3.11" }
          - { system: macos-latest, python: "3.13" }
          - { system: macos-15-intel, python: "3.13" }
          - { system: windows-latest, python: "3.12" }
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false # fixtures are compared byte for byte
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}

      - name: Lint, check types and run every test
        if: runner.os == 'Linux'
        run: make test

      - name: Install
        if: runner.os != 'Linux'
        run: python -m pip install --editable '.[notices,server,vectors,web]' hypothesis pytest pytest-xdist time-machine
      # Much of the suite needs a POSIX shell, signals or file names that only Linux allows.
      - name: Test what depends on the system
        if: runner.os != 'Linux'
        run: >-
          python -m pytest -q -n auto
          tests/store/test_systems.py tests/store/test_ignored_case.py tests/store/test_atomic.py
          ${{ runner.os == 'macOS' && 'tests/store/test_commit.py' || '' }}
