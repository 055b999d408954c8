"""The R package, on the library that is built already: its own tests, and beside the command."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from workshop import ROOT

DATA = ROOT / "examples" / "data"


@pytest.fixture(scope="module")
def installed(thaw, tmp_path_factory):
    """Runs Rscript where it finds the package: installed(*arguments)."""
    program = shutil.which(os.environ.get("RSCRIPT", "Rscript"))
    if not program:
        pytest.skip("no Rscript: install R, or set RSCRIPT")
    folder = tmp_path_factory.mktemp("r")
    tools = Path(program).parent  # conda keeps R's compiler here
    variables = {
        **os.environ,
        "PATH": f"{tools}:{os.environ['PATH']}",
        "LIBTHAW": str(thaw.path.parent),
        "R_LIBS": f"{folder}:{os.environ.get('R_LIBS', '')}",
        "MAKEFLAGS": f"-j{os.cpu_count()}",
    }

    def run(*words, cwd=folder, **more):
        options = {"cwd": cwd, "env": {**variables, **more}, "timeout": 300}
        done = subprocess.run(words, capture_output=True, text=True, check=False, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    run(tools / "R", "CMD", "build", ROOT / "r")
    run(tools / "R", "CMD", "INSTALL", "--library=.", *folder.glob("thawrec_*.tar.gz"))
    return lambda *words, **options: run(program, "--no-init-file", *words, **options)


@pytest.fixture
def r(installed):
    """Runs code with the package attached and `arguments` set, and returns what it prints."""
    start = "library(thawrec); arguments <- commandArgs(TRUE);"
    return lambda code, *words, **options: installed("-e", start + code, *words, **options)


@pytest.mark.parametrize("script", sorted(ROOT.glob("r/tests/*.R")), ids=lambda path: path.stem)
def test_its_own(installed, script):
    last = installed(script.name, cwd=script.parent).stdout.splitlines()[-1]
    if last.startswith("SKIPPED"):
        pytest.skip(last)


def test_it_has_the_librarys_version(thaw):
    assert (
        f"\nVersion: {thaw('--version').stdout.split()[-1]}\n"
        in (ROOT / "r/DESCRIPTION").read_text()
    )


def test_the_librarys_code_calls_nothing_that_r_forbids(thaw):
    """R CMD check looks only at the package's own layer."""
    words = ["nm", "--undefined-only", thaw.path.parent / "libthaw_core.a"]
    used = {*subprocess.check_output(words, text=True).split()}
    forbidden = "abort __assert_fail exit _exit _Exit printf puts putchar vprintf stdout stderr"
    forbidden += " sprintf vsprintf rand random srand srandom drand48 __printf_chk __sprintf_chk"
    assert "malloc" in used
    assert not used & {*forbidden.split()}


def test_models_and_lists_are_the_commands(r, thaw, tmp_path):
    theirs, ours = tmp_path / "command.thaw", tmp_path / "r.thaw"
    thaw("train", DATA / "ratings.csv", "--items", DATA / "items.csv", "-o", theirs)
    code = """
        save_model(train(read.csv(arguments[1]), items = read.csv(arguments[2])), arguments[4])
        model <- load_model(arguments[3])
        lists <- rbind(recommend(model), recommend(model, history = c(b2 = 5, b10 = 1)))
        writeLines(lists$item)
    """
    listed = r(code, DATA / "ratings.csv", DATA / "items.csv", theirs, ours).stdout.split()
    everyone = thaw.rows("recommend", theirs, "--all")
    visitor = thaw.rows("recommend", theirs, "--liked", "b2=5", "--liked", "b10=1")
    assert listed == [row["item"] for row in everyone + visitor]
    assert thaw.rows("recommend", ours, "--all") == everyone


def test_the_hosts_blas_is_not_used(r):
    """conda's OpenBLAS has threads of its own, and complains when it is called from ours."""
    code = "invisible(train(matrix(sin(1:30000), 300), threads = 2))"
    done = r(code)
    assert done.stdout + done.stderr == ""


def test_csrnet_asks_for_its_weights_as_the_command_does(r, tmp_path):
    code = "tryCatch(train(arguments, 'csrnet'), thaw_file_error = function(e) cat(e$message))"
    places = {"HF_ENDPOINT": (tmp_path / "no-hub").as_uri(), "XDG_CACHE_HOME": str(tmp_path)}
    done = r(code, DATA / "ratings.csv", **places)
    assert "fetching file:" in done.stderr
    assert 'do without it: backbone = "random"' in done.stdout


@pytest.mark.usefixtures("rscript")
def test_bcdcor_is_energys(r):
    code = """
        set.seed(1)
        gaps <- sapply(1:30, function(each) {
          x <- matrix(sample(5, 40 * (each %% 3 + 1), TRUE), 40)
          y <- x[, 1] + rnorm(40)
          abs(bcdcor(x, y) - energy::bcdcor(x, y))
        })
        cat(max(gaps))
    """
    assert float(r(code).stdout) < 1e-10


@pytest.mark.usefixtures("rscript")
@pytest.mark.parametrize("page", ["README.md", "docs/r.md"])
def test_the_documented_examples_run(installed, tmp_path, page):
    blocks = [part.partition("```")[0] for part in (ROOT / page).read_text().split("```r\n")[1:]]
    assert blocks
    shutil.copytree(DATA, tmp_path, dirs_exist_ok=True)
    (tmp_path / "page.R").write_text("".join(blocks))
    installed("page.R", cwd=tmp_path)
