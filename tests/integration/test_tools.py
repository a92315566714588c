"""The report in a browser, the workflow under its linter, and other processors."""

import re
import shutil
import subprocess

from harness import BUILD, KCTS, ROOT, kcts

MARKUP = "<img src=x onerror=\"document.title='hacked'\"><script>document.title='hacked'</script>"


def test_the_workflow_passes_actionlint():
    subprocess.run(["actionlint", *ROOT.glob("ci/templates/github-*.yml")], check=True)
    subprocess.run(["shellcheck", ROOT / "ci/templates/slurm.sh"], check=True)


def test_chromium_shows_the_report_and_runs_none_of_it(tmp_path):
    failing = tmp_path / "failing.py"
    failing.write_text(f"""import kcts
@kcts.implements("cast")
def cast(call):
    if call.attrs["saturation"] == "none":
        raise ValueError({MARKUP!r})
""")
    kcts("run", "--target", "cpu", "--impl", failing, "--out", tmp_path, status=1)
    kcts("report", tmp_path, status=1)
    browser = [
        "chromium",
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
        f"--user-data-dir={tmp_path}/profile",
    ]
    page = subprocess.check_output(
        [*browser, "--dump-dom", (tmp_path / "report.html").as_uri()], text=True
    )
    assert "<title>kcts report</title>" in page
    assert "&lt;script&gt;" in page
    assert not re.search("<script|<img|<link", page)
    assert re.search("<svg[^>]*><rect", page)
    assert set(re.findall('href="#(.*?)"', page)) <= set(re.findall('id="(.*?)"', page))


def test_the_program_runs_on_plain_x86_64(tmp_path):
    plain = ["qemu-x86_64", "-cpu", "qemu64"]
    tests = subprocess.check_output(
        [*plain, BUILD / "tests/kcts_unit_tests", "--gtest_filter=FastPaths.Give*Sums*"], text=True
    )
    assert re.search(r"PASSED  \] 1 test.*SKIPPED \] 2 tests", tests, re.S)
    case = "scaled_grouped_mm:v1:groups=9/5,n=40,k=300,fill=normal"
    kcts("replay", case, "--target", "cpu", "--dump", tmp_path)
    files = ["--in", tmp_path / "inputs.safetensors", "--got", tmp_path / "actual.safetensors"]
    subprocess.run([*plain, KCTS, "check", "scaled_grouped_mm", *files], check=True)


def test_the_vectorised_files_compile_for_arm(tmp_path):
    for name in ("Eigen", "boost", "fmt"):
        source = f"/usr/include/eigen3/{name}" if name == "Eigen" else f"/usr/include/{name}"
        (tmp_path / name).symlink_to(source)
    sources = [
        path
        for folder in ("reference", "cases")
        for path in (ROOT / folder).glob("*.cpp")
        if "vectorised.hpp" in path.read_text()
    ]
    assert len(sources) >= 5
    compiler = [
        shutil.which("aarch64-linux-gnu-g++"),
        "-std=c++20",
        "-O1",
        "-fopenmp",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-c",
    ]
    subprocess.run(
        [*compiler, f"-I{ROOT}", f"-isystem{tmp_path}", *sources], cwd=tmp_path, check=True
    )
