# A tag like v0.1.0 publishes the binaries as a release, and the images and the charts in the owner's registry.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: "0"
  RUSTUP_TOOLCHAIN: "1.95.0"

defaults:
  run:
    shell: bash

jobs:
  version:
    runs-on: ubuntu-24.04
    outputs:
      number: ${{ steps.names.outputs.number }}
      registry: ${{ steps.names.outputs.registry }}
    steps:
      - uses: actions/checkout@v5
      - id: names
        name: The tag is the version of the crates and the charts
        run: |
          number=${GITHUB_REF_NAME#v}
          has() { grep -qxF "$2" "$1" || { echo "::error file=$1::$1 lacks the line: $2"; exit 1; }; }
          has Cargo.toml "version = \"$number\""
          for chart in charts/*/Chart.yaml; do
            has "$chart" "version: $number"
            has "$chart" "appVersion: $number"
          done
          echo "number=$number" >> "$GITHUB_OUTPUT"
          echo "registry=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" >> "$GITHUB_OUTPUT"

  test:
    needs: version
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    strategy:
      matrix:
        task: [test, installed]
    # The fleet's real nodes need root, Debian's packages and namespaces of their own.
    container:
      image: rust:1.95.0-bookworm
      options: --privileged
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          apt-get update -q && apt-get install -qy python3-venv
          rustup component add clippy rustfmt
      - run: cargo xtask ${{ matrix.task }}

  binaries:
    needs: [version, test]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    strategy:
      matrix:
        include:
          # The older Ubuntu, so that they run with an older C library.
          - {runner: ubuntu-22.04, platform: linux-amd64, programs: transship transship-hub transship-agent}
          - {runner: ubuntu-22.04-arm, platform: linux-arm64, programs: transship transship-hub transship-agent}
          - {runner: macos-15, platform: darwin-arm64, programs: transship}
    env:
      ARCHIVE: transship-${{ needs.version.outputs.number }}-${{ matrix.platform }}
      PROGRAMS: ${{ matrix.programs }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: |
          mkdir "$ARCHIVE"
          for program in $PROGRAMS; do
            cargo build --release --locked --package "$program"
            "target/release/$program" --version
            cp "target/release/$program" "$ARCHIVE"
          done
          cp LICENSE README.md "$ARCHIVE"
          tar -czf "$ARCHIVE.tar.gz" "$ARCHIVE"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: "*.tar.gz"

  images:
    needs: [version, test]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    permissions:
      contents: read
      packages: write
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, architecture: amd64}
          - {runner: ubuntu-24.04-arm, architecture: arm64}
    env:
      REGISTRY: ${{ needs.version.outputs.registry }}
      TAG: ${{ needs.version.outputs.number }}-${{ matrix.architecture }}
    steps:
      - uses: actions/checkout@v5
      - env:
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          for target in hub agent mover; do
            image=$REGISTRY/transship-$target:$TAG
            docker build --target "$target" --tag "$image" \
              --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
            docker run --rm "$image" --help > /dev/null
            docker push "$image"
          done

  publish:
    needs: [version, binaries, images]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
      packages: write
    env:
      REGISTRY: ${{ needs.version.outputs.registry }}
      VERSION: ${{ needs.version.outputs.number }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Sign in to the registry
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
      - name: Join the architectures of each image
        run: |
          for target in hub agent mover; do
            image=$REGISTRY/transship-$target:$VERSION
            docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
          done
      - name: Push the charts, with those images as their defaults
        run: |
          for chart in transship-hub transship-agent; do
            sed -i "s|^  repository: $chart\$|  repository: $REGISTRY/$chart|" "charts/$chart/values.yaml"
            grep -qF "$REGISTRY/$chart" "charts/$chart/values.yaml"
            helm package "charts/$chart" --destination dist
            helm push "dist/$chart-$VERSION.tgz" "oci://$REGISTRY/charts"
          done
      - name: Make the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          (cd dist && sha256sum -- *.tar.gz *.tgz > SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
