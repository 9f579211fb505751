# Save as .github/workflows/nightly.yml, with matrix.toml at the top of the repository.
# The repository variable TFBUILD_REQUIREMENT is what to give pip to install tfbuild.
# In the repository's Settings, under Pages, set Source to "GitHub Actions".
#
# Pages serves at most 1 GB, so KEEP times the size of the matrix's wheels must be less.
# Between nights the site is on the branch SITE_BRANCH, which each night overwrites.
# The Actions cache holds only what can be made again, since GitHub may evict it.
name: Nightly wheels

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

concurrency: nightly-wheels

permissions:
  contents: read

env:
  TFBUILD_REQUIREMENT: ${{ vars.TFBUILD_REQUIREMENT }}
  KEEP: 5
  SITE: /tmp/site
  SITE_BRANCH: nightly-site

defaults:
  run:
    shell: bash

jobs:
  build:
    runs-on: ubuntu-24.04
    # With the local engine in a Debian container, all compiled work is in folders to cache.
    container: debian:12
    timeout-minutes: 350
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    env:
      SHARD: ${{ matrix.shard }}
      TFBUILD_HOME: /nightly/home
    steps:
      - name: Install tfbuild
        run: |
          apt-get update && apt-get install -y g++ git patchelf python3-venv zstd
          python3 -m venv /opt/tfbuild && /opt/tfbuild/bin/pip install "$TFBUILD_REQUIREMENT"
          echo /opt/tfbuild/bin >>"$GITHUB_PATH"
          git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v7
      - uses: actions/cache/restore@v6
        with:
          # locks/used says when each download was last used. One without a date is never pruned.
          path: &cached |
            /nightly/home/downloads
            /nightly/home/locks/used
            /nightly/home/work/local/caches
          key: &key tfbuild-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: tfbuild-${{ matrix.shard }}-
      # Compiled work is pruned by its access time, and tar keeps only the modification time.
      # So that one carries the other from night to night.
      - name: Restore access times
        run: |
          python3 - "$TFBUILD_HOME/work/local/caches/actions" <<'END'
          import os, pathlib, sys
          for file in pathlib.Path(sys.argv[1]).rglob("*"):
              used = file.stat().st_mtime
              os.utime(file, (used, used))
          END
      - &fetch-site
        name: Fetch the site
        run: |
          mkdir -p "$SITE"
          # A failure to ask stops the job, or an empty site would replace the real one.
          branch=$(git ls-remote origin "refs/heads/$SITE_BRANCH")
          [ -n "$branch" ] || exit 0
          git fetch --depth 1 origin "refs/heads/$SITE_BRANCH"
          git archive FETCH_HEAD | tar -x -C "$SITE"
          find "$SITE" -name '*.piece-aa' | while read -r first; do
            whole=${first%.piece-aa}
            cat "$whole".piece-* >"$whole"
            rm "$whole".piece-*
          done
      - name: Build what has changed
        run: |
          tfbuild nightly matrix.toml --out "$SITE" --engine local --keep "$KEEP" \
            --shard "$SHARD/2" --budget 5h
      - name: Prune the cache
        if: always()
        run: |
          python3 - "$TFBUILD_HOME/work/local/caches/actions" <<'END'
          import os, pathlib, sys
          for file in pathlib.Path(sys.argv[1]).rglob("*"):
              used = max(file.stat().st_atime, file.stat().st_mtime)
              os.utime(file, (used, used))
          END
          tfbuild cache --engine local --older-than 14d
      # After a failure too, so that no finished work is lost.
      - if: always()
        uses: actions/cache/save@v6
        with:
          path: *cached
          key: *key
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ env.SITE }}
          overwrite: true
          retention-days: 3

  publish:
    needs: build
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      pages: write
      id-token: write
    environment: github-pages
    steps:
      - uses: actions/checkout@v7
      - run: pipx install "$TFBUILD_REQUIREMENT"
      - *fetch-site
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: ${{ runner.temp }}/shards
      - name: Merge the shards
        run: |
          # A shard may have been lost, and a lone artifact gets no folder of its own.
          mapfile -t shards < <(find "$RUNNER_TEMP/shards" -maxdepth 2 -name index.html \
            -printf '--merge=%h\n')
          [ "${#shards[@]}" -gt 0 ] || { echo "::error::No shard left a site."; exit 1; }
          # Status 1 is a failed build. Its last good wheel is still to be published.
          tfbuild nightly matrix.toml --out "$SITE" --engine local --keep "$KEEP" "${shards[@]}" \
            --json >night.json || [ $? = 1 ]
      - name: Write the job summary
        run: |
          {
            echo "| Profile | Package | Python | Status | Version | Verdict |"
            echo "|---|---|---|---|---|---|"
            jq -r '.builds[] | [.profile, .package, .python, .status, .version, .verdict]
              | "| " + join(" | ") + " |"' night.json
          } >>"$GITHUB_STEP_SUMMARY"
      - name: Store the site
        run: |
          cp -r "$SITE" "$RUNNER_TEMP/stored"
          # GitHub refuses a file of over 100 MiB.
          find "$RUNNER_TEMP/stored" -type f -size +90M | while read -r whole; do
            split -b 90M "$whole" "$whole.piece-"
            rm "$whole"
          done
          # One commit with no parent, so that retired wheels leave the repository.
          export GIT_INDEX_FILE="$RUNNER_TEMP/stored.index"
          git --work-tree "$RUNNER_TEMP/stored" add --all --force
          tree=$(git write-tree)
          commit=$(git -c user.name=tfbuild -c user.email=tfbuild@example.invalid \
            commit-tree -m "Nightly wheels" "$tree")
          git push --force origin "$commit:refs/heads/$SITE_BRANCH"
      - name: Check the site's size
        run: |
          bytes=$(du -sb "$SITE" | cut -f1)
          if [ "$bytes" -gt 1000000000 ]; then
            echo "::error::The site has $bytes bytes, and Pages serves 1 GB. Lower KEEP."
            exit 1
          fi
      - uses: actions/upload-pages-artifact@v5
        with:
          path: ${{ env.SITE }}
      - uses: actions/deploy-pages@v5
