name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    name: Python ${{ matrix.python }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3"] # The oldest that is supported, and the newest.
    # .ci/run installs Debian's packages, some of which Ubuntu lacks.
    container:
      image: python:${{ matrix.python }}-bookworm
      options: --init --shm-size 1g
    env:
      # Files from outside the repository are not here, and a container may not mount. Only those tests may skip.
      CI_MAY_LACK: the real data,the small files,the files in,the right to mount
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: .ci/run

  lowest:
    name: Lowest versions
    runs-on: ubuntu-latest
    timeout-minutes: 30
    container:
      image: python:3.11-bookworm
      options: --init
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: make test-lowest
