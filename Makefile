# Each target installs what it needs; see scripts/setup.
SWIFT_FILES = Package.swift Sources Tests
VENV = .venv/bin
PREFIX ?= /usr/local

.PHONY: build demo install package test unit-test system-test fuzz bench lint format clean

build:
	@scripts/setup build
	swift build -c release --static-swift-stdlib -Xlinker --gc-sections

demo: build
	.build/release/blerig demo

# sudo usually hides the toolchain, so under it this takes what `make build` has made.
install: $(if $(SUDO_USER),,build)
	scripts/install .build/release/blerig "$(DESTDIR)$(PREFIX)"

package: build
	@scripts/setup package
	scripts/package .build/release/blerig .build

test: unit-test system-test

unit-test:
	@scripts/setup build
	swift test

system-test: build
	@scripts/setup test
	$(VENV)/pytest Tests/system

fuzz:
	@scripts/setup build
	swift build --build-tests -c release -Xswiftc -enable-testing --scratch-path .build/fuzz
	scripts/fuzz .build/fuzz/release

# PARTS chooses some, or the slow ones: make bench PARTS="soak history"
bench: build
	@scripts/setup bench
	PYTHONPATH=Tests/system $(VENV)/python Benchmarks/bench.py $(PARTS)

lint:
	@scripts/setup lint
	swift format lint --strict --parallel --recursive $(SWIFT_FILES)
	scripts/lint-tasks
	$(VENV)/ruff check .
	$(VENV)/ruff format --check .
	git grep -lE '^#!.*sh$$' | xargs shellcheck

format:
	@scripts/setup lint
	swift format --in-place --parallel --recursive $(SWIFT_FILES)
	$(VENV)/ruff format .

clean:
	rm -rf .build .venv
