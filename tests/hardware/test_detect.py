import csv
import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tfbuild.base.errors import InputError
from tfbuild.hardware.dumps import read_dump
from tfbuild.hardware.host import Host
from tfbuild.hardware.limits import Capacity
from tfbuild.plan.detect import cpu_of_host, detect, x86_ladder

CASES = Path(__file__).parents[2].parent / "shared/cases/cpuinfo"

BASE = "fpu tsc cx8 cmov mmx fxsr sse sse2 lm pni"
SSE4 = f"{BASE} ssse3 sse4_1 sse4_2 popcnt"
AVX = f"{SSE4} avx f16c fma4"
AVX2 = f"{AVX} fma bmi2 avx2"
AVX512 = f"{AVX2} avx512f avx512dq avx512cd avx512bw avx512vl"
ARM32 = "half thumb fastmult vfp edsp neon vfpv3 tls vfpv4"
ARM64 = "fp asimd evtstrm crc32 cpuid"
ARM82 = f"{ARM64} aes pmull sha1 sha2 atomics asimdhp asimdrdm lrcpc asimddp"


def detected(text):
    return detect(read_dump(text, "the sample"))


def cpuinfo(*lists):
    return "".join(f"processor\t: 0\nflags\t\t: {flags}\nbugs\t\t: mds\n\n" for flags in lists)


@pytest.mark.outside_data
@pytest.mark.skipif(not CASES.is_dir(), reason="the shared cases are absent")
def test_shared_cases():
    rows = list(csv.DictReader((CASES / "index.tsv").read_text().splitlines(), delimiter="\t"))
    found = {row["file"]: detected((CASES / row["file"]).read_text()).profile for row in rows}
    assert found == {row["file"]: row["profile"] or None for row in rows}


def test_each_rung_of_the_ladder_holds_the_one_below():
    ladder = x86_ladder()
    assert [profile.name for profile in ladder] == ["x86-64", "sse4", "avx", "avx2", "avx512"]
    assert all(set(ladder[i].features) < set(ladder[i + 1].features) for i in range(4))


def coreinfo(flags):
    names = {"lm": "X64", "pni": "SSE3", "sse4_1": "SSE4.1", "sse4_2": "SSE4.2"}
    rows = [
        (names.get(flag, flag.upper().replace("AVX512", "AVX-512-")), "-*"[flag in flags.split()])
        for flag in AVX512.split()
    ]
    lines = (f"{name:10}\t{mark}\tSupports {name}, as in avx2 and fma" for name, mark in rows)
    return "Intel64 Family 6 Model 1 Stepping 1, GenuineIntel\r\n" + "\r\n".join(lines)


def lshw_flags(flags):
    return flags.replace("fpu", "fpu fpu_exception wp").replace(" lm", " x86-64").split()


def lshw(flags):
    cpu = f"  *-cpu\n     product: Some CPU\n     capabilities: {' '.join(lshw_flags(flags))}\n"
    cache = "  *-cache\n     capabilities: internal write-back\n"
    return f"box\n   capabilities: smbios-2.7 vsyscall32\n{cpu}     configuration: id=0\n{cache}"


def lshw_json(flags):
    described = {flag: "sse" not in flag or "as in avx2 (SIMD)" for flag in lshw_flags(flags)}
    return json.dumps([{"capabilities": {"smp": True}}, {"capabilities": described}], indent=1)


def lshw_xml(flags):
    return "\n".join(
        f'<capability id="{flag}" ' + (">as in avx2</capability>" if "sse" in flag else "/>")
        for flag in lshw_flags(flags)
    )


def capitals(flags):
    return flags.replace("pni", "sse3").replace("sse4_", "sse4.").upper().split()


def freebsd(flags):
    names = capitals(flags)
    registers = {
        "Features": names[:8],
        "Features2": names[9:18],
        "AMD Features": ["Page1GB", names[8]],
        "Structured Extended Features": ["ERMS", *names[18:]],
    }
    return "\n".join(f"  {label}=0x1f<{','.join(bits)}>" for label, bits in registers.items())


def cpu_z(flags):
    names = [name for name in capitals(fma3(flags))[4:] if not name.startswith(("AVX512", "F16C"))]
    listed = ", ".join(names).replace("LM", "EM64T, VT-x")
    return f"\tInstructions sets\t{listed}" + ", AVX512 (DQ, BW, VL, CD)" * ("avx512" in flags)


def fma3(flags):
    return flags.replace(" fma ", " fma3 ")


FORMS = {
    "lshw": lshw,
    "lshw -json": lshw_json,
    "lshw -xml": lshw_xml,
    "lshw -html": lambda flags: "\n".join(f'<dfn title="x">{f}</dfn>' for f in lshw_flags(flags)),
    "libcpuid": lambda flags: f"CPU Info:\n  arch       : x86\n  features   : {fma3(flags)}\n",
    "cpu_features": lambda flags: "flags    : " + ",".join(sorted(fma3(flags).split())),
    "cpuid2cpuflags": lambda flags: "CPU_FLAGS_X86: " + fma3(flags).removeprefix("fpu "),
    "Go's cpuid": lambda flags: "Features: " + ",".join(capitals(fma3(flags))).replace(".", ""),
    "LIKWID": lambda flags: f"CPU features:\t{' '.join(capitals(flags)[1:])}\nCPU arch: x86_64",
    "FreeBSD": freebsd,
    "CPU-Z": cpu_z,
    "Coreinfo": coreinfo,
    "Coreinfo on one line": lambda flags: " ".join(coreinfo(flags).split()),
    "cpuinfo": cpuinfo,
    "one line": lambda flags: cpuinfo(flags, flags).replace("\n", " "),
    "quoted": lambda flags: "> " + "\r\n> ".join(textwrap.wrap(f"flags : {flags}", 30)),
    "markdown": lambda flags: "```\n" + cpuinfo(flags).replace("_", "\\_") + "```",
    "grep's colours": lambda flags: cpuinfo(flags).replace("avx", "\x1b[01;31m\x1b[Kavx\x1b[m"),
    "NUL padding": lambda flags: "\0\n".join(textwrap.wrap(f"flags : {flags}", 30)),
    "japanese": lambda flags: f"アーキテクチャ： x86_64\nフラグ：\u3000{flags}\n",
    "french": lambda flags: f"Architecture\u00a0: x86_64\nDrapeaux\u00a0: {flags}\n",
    "lscpu -J": lambda flags: json.dumps({"lscpu": [{"field": "Flags:", "data": flags}]}),
    "py-cpuinfo": lambda flags: f"Arch: X86_64\nFlags: {', '.join(sorted(flags.split()))}",
    "its JSON": lambda flags: json.dumps({"arch": "X86_64", "flags": flags.split()}, indent=1),
    "its repr": lambda flags: repr({"flags": sorted(flags.split())}),
    "sysctl": lambda flags: f"machdep.cpu.features: {flags.upper()}",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_every_rung(form):
    found = [detected(FORMS[form](flags)).profile for flags in (BASE, SSE4, AVX, AVX2, AVX512)]
    assert found == ["x86-64", "sse4", "avx", "avx2", "avx512"]


@pytest.mark.parametrize(
    "flags",
    [AVX, AVX512, f"{SSE4} apic nopl rdrand monitor ibrs avx", fma3(AVX2).replace("lm", "x86-64")],
)
def test_a_line_broken_anywhere_gives_the_same_features(flags):
    expected = detected(cpuinfo(flags)).features
    for cut in range(len(flags)):
        if " " not in flags[cut - 1 : cut + 1]:
            assert detected(cpuinfo(f"{flags[:cut]}\n    {flags[cut:]}")).features == expected


def test_the_reason_names_what_the_next_profile_lacks():
    found = detected(cpuinfo(f"{AVX2} avx512f avx512cd"))
    assert found.profile == "avx2"
    assert found.reason.endswith("avx512bw, avx512dq, avx512vl.")


@pytest.mark.parametrize(
    ("text", "profile"),
    [
        (cpuinfo(f"{SSE4} avx avx2"), "avx"),  # A hypervisor hides FMA.
        (cpuinfo(AVX512, AVX2.replace("bmi2", "erms")), "avx2"),
        (cpuinfo(AVX2) + f"flags : {BASE} sss", "avx2"),
        (f"flags : {SSE4}\navx is missing", "sse4"),
        (f"flags : {SSE4}\nso there is no avx\n$ grep avx /proc/cpuinfo", "sse4"),
        (cpuinfo(BASE.replace(" lm", "")), None),
        (coreinfo(BASE.replace(" lm", "")), None),
        (coreinfo(AVX512.replace(" fma ", " ")), "avx"),
        ("AVX  *  Supports AVX\nAVX2  -  Supports AVX2", "avx"),
        (f"Architecture: i686\nFlags: {AVX2}", None),
        ("Architecture: x86_64\nModel name: Some CPU", "x86-64"),
        ("sse\nsse2\nsse4_2\navx\n", "avx"),
        ("flags: avx2 fma", "avx2"),
        ("flags: avx2 fma3", "avx2"),
        (cpuinfo(f"{AVX} avx2"), "avx"),  # FMA4 is not FMA.
        (cpuinfo(f"{SSE4} sm3/4 avx"), "avx"),
        (lshw("fpu tsc cx8 cmov mmx fxsr sse sse2"), None),
        (lshw_json(AVX2) + lshw_json(SSE4.replace("tsc", "msr")), "sse4"),
        (lshw_json(AVX).replace('"avx": true', '"avx": false'), "sse4"),
        (freebsd(SSE4) + "\n" + freebsd(AVX2), "sse4"),
        ("CPU: Some CPU (686-class CPU)\n" + freebsd(BASE), None),
        ("Features2=0x1f<SSE3,SSSE3,\n\tSSE4.1,SSE4.2,x2APIC,AVX>", "avx"),
        ("Instructions sets\tMMX, SSE, SSE2, SSE3", None),
        ("Instructions sets\tMMX (+), SSE, SSE4.2, SSE4A, x86-64, AMD-V, AVX", "avx"),
    ],
)
def test_only_what_is_shown_counts(text, profile):
    assert detected(text).profile == profile


@pytest.mark.parametrize(
    ("text", "profile"),
    [
        ("The TensorFlow library wasn't compiled to use SSE4.1 instructions", "x86-64"),
        ("wasn’t compiled to use SSE4.1 instructions\nwasn't compiled to use SSE4.2 inst", "sse4"),
        ("this TensorFlow binary was not\ncompiled to use: AVX2 FMA\nEpoch 1", "avx2"),
        ("was not compiled to use: AVX2 AVX512F FMA", "avx2"),
        ("instructions in performance-critical operations:  AVX AVX2", "avx"),
        ("To enable the following instructions: AVX2 AVX512F AVX512_VNNI FMA, in other", "avx512"),
        ("was compiled to use AVX instructions, but these aren't available", "x86-64"),
    ],
)
def test_tensorflows_warnings(text, profile):
    found = detected(text)
    assert found.profile == profile
    assert "/proc/cpuinfo" in found.reason


@pytest.mark.parametrize(
    ("text", "arch", "profile"),
    [
        (f"Features : {ARM32}\nCPU part : 0xd08\nHardware : BCM2835", "armv7l", "rpi4"),
        (f"Features : {ARM32}\nCPU part : 0xc07\nHardware : sun8i", "armv7l", "rpi3"),
        ("Features : half thumb vfp neon vfpv3\nCPU part : 0xc08", "armv7l", None),
        ("model name : ARMv6-compatible (v6l)\nFeatures : half thumb vfp", "armv6l", None),
        (f"Features : {ARM64}\nModel : Raspberry Pi 400 Rev 1.0", "aarch64", "rpi4-64"),
        (f"Features : {ARM64}\nModel : Raspberry Pi Zero 2 W", "aarch64", "rpi3-64"),
        (f"Architecture: aarch64\nModel name: Cortex-A72\nFlags: {ARM64}", "aarch64", "rpi4-64"),
        (f"Features : {ARM64} aes\nCPU part : 0xd08", "aarch64", "arm64"),
        (f"Features : {ARM82}\nCPU part : 0xd0b", "aarch64", "rpi5"),
        (f"Features : {ARM82}\nCPU part : 0xd05\nCPU part : 0xd0b", "aarch64", "arm64"),
        (f"Features : {ARM64}\nModel : Raspberry Pi 5", "aarch64", "arm64"),
        (f"product: Raspberry Pi 4 Model B\n{lshw_json(ARM64)}", "aarch64", "rpi4-64"),
        ("code name : Cortex-A72\nfeatures : asid16 advsimd crc32 fp", "aarch64", "rpi4-64"),
        ("ARMv8 (64-bit) Family 8 Model 1\n" + coreinfo(SSE4), "aarch64", "arm64"),
        ("machdep.cpu.core_count: 8\nmachdep.cpu.brand_string: Apple M2", "aarch64", "arm64"),
        ("hw.optional.neon: 1\nhw.optional.arm64: 1\nhw.optional.avx2_0: 0", "aarch64", "arm64"),
        ("processor : 0\nisa : rv64imafdc", "riscv64", None),
        ("processor : 0\ncpu : POWER7 (architected)", "ppc", None),
    ],
)
def test_other_architectures(text, arch, profile):
    found = detected(text)
    assert (found.arch, found.profile) == (arch, profile)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "hello",
        "features : thumb2 advsimd fp",
        "no avx2",
        "avx2 is missing",
        "gcc -mavx2 -mfma",
        "vendor_id : AMD",
    ],
)
def test_text_that_describes_no_cpu_is_refused(text):
    with pytest.raises(InputError, match="/proc/cpuinfo"):
        detected(text)


def test_apple_silicon_has_only_the_features_that_are_on():
    found = detected("hw.optional.arm.FEAT_DotProd: 1\nhw.optional.arm.FEAT_AES: 0")
    assert found.features == ("neon", "dotprod") and "for Linux" in found.reason


def test_the_live_host_is_judged_by_its_features():
    host = Host("x86_64", x86_ladder()[2].features, "3.11", "2.36", Capacity(1, 1024))
    assert detect(cpu_of_host(host)).profile == "avx"


def test_the_command_reads_utf16_from_standard_input(tmp_path):
    output = subprocess.check_output(
        [sys.executable, "-m", "tfbuild", "detect", "--cpuinfo", "-", "--json"],
        input=cpuinfo(SSE4).encode("utf-16"),
        env={**os.environ, "TFBUILD_HOME": str(tmp_path)},
    )
    document = json.loads(output)
    assert document.keys() == {"arch", "features", "profile", "reason", "builds"}
    assert (document["arch"], document["profile"]) == ("x86_64", "sse4")
