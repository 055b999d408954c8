# A few lines over CMake. setup.sh installs whatever a target needs and the machine lacks.
PREFIX ?= /usr/local
BUILD ?= build
CMAKE_OPTIONS ?=
JOBS ?= $(shell nproc)
TESTS = OFF
ONLY =

MAKEFLAGS += --no-print-directory
export THAW = $(abspath $(BUILD))/thaw

define compile
@cmake -S . -B $(BUILD) --log-level=WARNING -DTHAW_TESTS=$(TESTS) $(CMAKE_OPTIONS)
@MAKEFLAGS=--no-print-directory cmake --build $(BUILD) --parallel $(JOBS) $(ONLY)
endef

.PHONY: all demo test test-c test-threads wheel r-package check-r bench fuzz lint install clean

all:
	@./setup.sh build
	$(compile)

demo: all
	@examples/demo.sh

# Tests run side by side, so a thread that spins while it waits takes a core from another test.
test test-c: export OMP_WAIT_POLICY = passive
test-c: TESTS = ON
test-c:
	@./setup.sh test
	$(compile)
	cd $(BUILD) && ctest --output-on-failure --parallel $(JOBS)

test: test-c
	.venv/bin/pytest --numprocesses $(JOBS) --maxprocesses 4 --dist loadfile $(PYTEST_OPTIONS)

# ThreadSanitizer cannot follow libgomp, so training gets one thread; the server keeps all of its own.
test-threads: BUILD = build-threads
test-threads: CMAKE_OPTIONS = -DTHAW_SANITIZE=thread -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-O1
test-threads:
	@./setup.sh test
	$(compile)
	OMP_NUM_THREADS=1 TSAN_OPTIONS=exitcode=99 .venv/bin/pytest tests/server -k 'swaps or replica or sigterm'

wheel:
	@./setup.sh wheel
	rm -rf $(BUILD)/wheel
	.venv/bin/pip wheel --disable-pip-version-check --no-deps --wheel-dir $(BUILD)/wheel .
	python/repair $(BUILD)/wheel/*.whl dist

# conda keeps R's compiler beside its Rscript.
r-package check-r: export PATH := $(if $(findstring /,$(RSCRIPT)),$(dir $(RSCRIPT)):)$(PATH)
r-package:
	@./setup.sh r
	mkdir -p $(BUILD) && cd $(BUILD) && rm -f thawrec_*.tar.gz && R CMD build "$(CURDIR)/r"

check-r: r-package
	@tests/r/check $(BUILD)/thawrec_*.tar.gz

bench: CMAKE_OPTIONS += -DTHAW_PYTHON=ON
bench:
	@./setup.sh bench
	$(compile)
	@set -e; for script in $$(grep -l __main__ bench/*.py); do .venv/bin/python $$script; done

fuzz: BUILD = build-fuzz
fuzz: ONLY = --target fuzzers
fuzz: CMAKE_OPTIONS = -DTHAW_FUZZ=ON -DTHAW_SANITIZE=address,undefined -DCMAKE_BUILD_TYPE=None \
                      -DCMAKE_C_COMPILER=clang -DCMAKE_C_FLAGS=-O1
fuzz:
	@./setup.sh fuzz
	$(compile)
	@tests/fuzz/run $(BUILD) $(FUZZ_OPTIONS)

lint:
	@./setup.sh lint
	@.ci/lint

# Under sudo, the build folder goes back to the checkout's owner, and the loader learns of libthaw.
install: all
	DESTDIR="$(DESTDIR)" cmake --install $(BUILD) --prefix "$(PREFIX)"
	@if [ -n "$$SUDO_USER" ] && [ "$$(id -u)" = 0 ]; then chown -R --reference=. $(BUILD); fi
	@if [ -z "$(DESTDIR)" ] && [ -w /etc/ld.so.cache ]; then PATH="$$PATH:/sbin" ldconfig; fi

clean:
	rm -rf $(BUILD)
