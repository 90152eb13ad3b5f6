#!/bin/bash
# Runs every command under strace in an empty network namespace, and fails on any attempt to connect.
# Needs Linux, strace, iproute2 and the dev install: PATH=.venv/bin:$PATH benchmarks/offline.sh
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
speech=(--asr-model openai/whisper-tiny)

if [ "${1:-}" != --inside ]; then
    work=$(mktemp -d) && trap 'rm -r "$work"' EXIT && cd "$work"
    hamd download gathered "${speech[@]}"
    mv gathered models
    mkdir home tmp sound traces
    PYTHONPATH=$root/tests python - <<'PYTHON'
from pathlib import Path
import samples, tiny_study
from hamd import write_record
from hamd.training.corpus import read_corpus_file
from hamd.training.examples import record_from_example

samples.wav("sound/visit.wav", samples.mix(samples.clips()[:4])[0])
write_record(samples.talk("How has your mood been?", "Pretty low, most of the day."), Path("short.json"))
tiny_study.write_records(Path("study"), 8)
for path in sorted(samples.ROOT.glob("corpus/interviews/en1*.txt"))[:12]:
    for number, example in enumerate(read_corpus_file(path)):
        write_record(record_from_example(example), Path(f"cohort/{path.stem}-{number}.json"))
tiny_study.tiny_model(Path("tiny"))
for number in range(8):
    Path(f"answers/p{number}").mkdir(parents=True)
    Path(f"answers/p{number}/Q1.txt").write_text(("สบายดีค่ะ", "ฉันแย่มาก")[number % 2], encoding="utf-8")
Path("classes.csv").write_text("id,label\n" + "".join(f"p{number},{number % 2}\n" for number in range(8)))
Path("qrels.txt").write_text("1 0 short_1_0 1\n")
PYTHON
    # No CI, offline switch, proxy or earlier cache is passed on: a library might keep quiet because of one.
    env -i PATH="$PATH" LANG=C.UTF-8 HOME="$work/home" TMPDIR="$work/tmp" HAMD_HOME="$work/models" \
        unshare --map-root-user --net "$root/benchmarks/offline.sh" --inside
    exit
fi

ip link set lo up
faults=0
trace=(strace --follow-forks --seccomp-bpf --trace=connect,sendto,sendmsg,sendmmsg,bind --signal=none)

report() {
    attempts=$(grep -Ec '(connect|send[a-z]*)\(.*AF_INET' "traces/$1" || true)
    printf '%-12s exit %s, %s network attempts\n' "$1" "$2" "$attempts"
    if [ "$2" != 0 ] || [ "$attempts" != 0 ]; then
        faults=$((faults + 1))
        tail -n 5 log "traces/$1"
    fi
}

traced() {
    "${trace[@]}" -o "traces/$1" hamd "$@" >log 2>&1 && report "$1" 0 || report "$1" $?
}

traced run sound short.json -o out "${speech[@]}" --jobs 2
traced diarize sound -o stages "${speech[@]}"
traced transcribe stages -o stages "${speech[@]}"
for stage in roles segment score acoustics; do traced $stage stages -o stages; done
traced export out
traced evaluate severity cohort cohort --plots plots
traced network cohort -o network
traced explain short.json -o explained --samples 20
traced check --language en --model tiny/start
traced search out -o found
traced train study -o trained --model tiny/start --epochs 1 --folds 2
traced evaluate ranking qrels.txt found
traced train answers --screening --labels classes.csv -o screener --epochs 1 --folds 2 --inner-folds 2 \
    --encoder sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
traced run answers -o screened --model screener

"${trace[@]}" -o traces/review hamd review out --no-browser --port 8765 >log 2>&1 &
tracer=$!
for _ in $(seq 120); do page=$(grep -Eom1 'http://[^ ]+' log) && break || sleep 1; done
curl --silent --show-error --fail --location --cookie '' --output /dev/null "$page" && served=0 || served=$?
kill "$(cat /proc/$tracer/task/$tracer/children | xargs)"
wait $tracer || true
report review $served
grep -q 'bind(.*8765.*127.0.0.1' traces/review || { echo "strace did not see review's own socket"; exit 1; }

if grep -rliE 'spirits|your mood|RIFF.{4}WAVE' tmp home; then
    echo "text or sound was left in the files above"
    faults=$((faults + 1))
fi
echo "$faults faults"
[ $faults = 0 ]
