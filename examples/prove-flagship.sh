#!/bin/sh
# Compile upstream's tree, which tfbuild's authors have never been able to, and write a report.
#
#     sh prove-flagship.sh [OPTION ...]        # options of `tfbuild wheel`, such as --tf 2.19.1
#
# It needs tfbuild on PATH, Docker, a route to GitHub and at least 30 GB of disk. Expect some hours
# with 16 cores and 64 GB. If it is interrupted, run it again: finished work is kept.
# Whether it passes or fails, please attach flagship-report.tar.gz to a bug report. Read it first:
# it holds this machine's name and paths.
set -u
report=flagship-report
# Named, so that a machine with no route to upstream fails, and does not build another source.
case " $* " in *" --tf"* | *" --source"*) ;; *) set -- --tf 2.22 "$@" ;; esac
rm -rf "$report" && mkdir "$report" || exit

tfbuild --version >"$report/version.txt" || exit
tfbuild doctor --json >"$report/doctor.json"
tfbuild detect --json >"$report/cpu.json"
tfbuild plan --profile avx2-mkl "$@" --json >"$report/plan.json" || exit

started=$(date +%s)
tfbuild wheel --profile avx2-mkl "$@" --json >"$report/result.json"
status=$?
echo "exit status $status after $(($(date +%s) - started)) s" | tee "$report/outcome.txt"

tfbuild logs last >"$report/log.txt"
result() { sed -n "s/^  \"$1\": \"\(.*\)\",\$/\1/p" "$report/result.json"; }
if [ "$status" = 0 ]; then
    cp "$(result lock)" "$report/lock.json"
    tfbuild inspect "$(result wheel)" --json >"$report/inspection.json"
    echo "verdict: $(result verdict)" | tee -a "$report/outcome.txt"
fi
tar -czf "$report.tar.gz" "$report" && echo "Wrote $report.tar.gz"
exit "$status"
