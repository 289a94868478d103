name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:
    inputs:
      with-model:
        description: Include the photo model
        type: boolean

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2022, macos-15]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - if: runner.os == 'Linux'
        run: .ci/run
      - if: runner.os != 'Linux'
        shell: bash
        run: |
          python -m pip install -e ".[test]"
          python -m pytest

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A bundle needs the glibc that it was built with, so the oldest Ubuntu serves the most users.
          - {os: ubuntu-22.04, system: linux}
          - {os: windows-2022, system: windows}
          - {os: macos-15, system: macos}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y libegl1 libgl1 libxkbcommon-x11-0 xvfb \
            libxcb-{cursor0,icccm4,image0,keysyms1,randr0,render-util0,shape0,xfixes0}
      - if: runner.os == 'Windows'
        run: |
          choco install nsis --yes --no-progress
          Add-Content $env:GITHUB_PATH "${env:ProgramFiles(x86)}\NSIS"
      - run: python packaging/build.py ${{ matrix.system }} ${{ inputs.with-model && '--with-model' || '' }}

      - name: Install, test on the screen and uninstall (Linux)
        if: runner.os == 'Linux'
        run: |
          sudo apt-get install -y ./dist/*.deb
          xvfb-run oddlens-gui --self-test
          sudo apt-get remove -y oddlens
          test ! -e /opt/oddlens
      - name: Install, test on the screen and uninstall (Windows)
        if: runner.os == 'Windows'
        run: |
          $folder = "$env:LOCALAPPDATA\Programs\Oddlens"
          Start-Process (Get-Item dist\*.exe).FullName /S -Wait
          & "$folder\oddlens-gui.exe" --self-test | Out-Host
          if ($LASTEXITCODE -ne 0) { throw "The self-test failed." }
          Start-Process "$folder\uninstall-oddlens.exe" /S -Wait
          if (Test-Path $folder) { throw "The uninstaller left files." }
      - name: Mount and test on the screen (macOS)
        if: runner.os == 'macOS'
        run: |
          hdiutil attach dist/*.dmg
          /Volumes/Oddlens/Oddlens.app/Contents/MacOS/oddlens-gui --self-test

      - uses: actions/upload-artifact@v4
        with:
          name: oddlens-${{ matrix.system }}
          path: dist/
          compression-level: 0
