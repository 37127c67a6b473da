# clients/conformance/README.md says what each target is for.

# These JVMs live for seconds, and the optimising compiler would not pay for itself.
BRIEF := -XX:TieredStopAtLevel=1 -XX:+UseSerialGC
export MAVEN_OPTS := $(BRIEF) $(MAVEN_OPTS)
MVN := mvn --batch-mode --no-transfer-progress
JAVA_BIN := $(if $(JAVA_HOME),$(JAVA_HOME)/bin/)
JAVAC := $(JAVA_BIN)javac $(BRIEF:%=-J%) --release 17 -encoding UTF-8 -proc:none

# Folders are listed too, so that a deleted file counts as a change.
INPUTS := pom.xml $(shell find ../../proto src/generator src/main)
SOURCES := $(shell find src -name '*.java')
DRIVER := $(wildcard src/driver/java/*.java)
# The one Maven run that compiles the generated code writes this last. Every target shares it.
BUILT := build/maven/paths
REPOSITORY = $(shell sed -n 1p $(BUILT))
CLASSES = $(shell sed -n 2p $(BUILT))

# The last release that runs on Java 17.
FORMATTER := 1.28.0
FORMAT = $(JAVA_BIN)java $(BRIEF) -jar \
	'$(REPOSITORY)/com/google/googlejavaformat/google-java-format/$(FORMATTER)/google-java-format-$(FORMATTER)-all-deps.jar'

.PHONY: driver helpers stubs test lint format example
.DELETE_ON_ERROR:

driver: build/driver

helpers: build/helpers

stubs:
	$(MVN) --quiet generate-sources

test: $(BUILT)
	$(MVN) compiler:testCompile surefire:test

lint: $(BUILT)
	@echo 'javac -Xlint -Werror; google-java-format (`make format` mends the files that it lists)'
	@$(JAVAC) -Xlint:all,-path -Xdoclint:all,-missing -Werror -cp '$(CLASSES)' -d build/lint $(SOURCES)
	@$(FORMAT) --dry-run --set-exit-if-changed $(SOURCES)

format: | $(BUILT)
	@$(FORMAT) --replace $(SOURCES)

example: $(BUILT)
	MVN='$(MVN)' JAVA='$(JAVA_BIN)java' ./run-example '$(REPOSITORY)'

$(BUILT): $(INPUTS)
	$(MVN) --quiet -Dmaven.test.skip -Dformatter.version=$(FORMATTER) package exec:exec@paths

build/driver: $(BUILT) $(DRIVER) Makefile
	@$(JAVAC) -cp '$(CLASSES)' -d build/driver-classes $(DRIVER)
	@printf '%s\n' '#!/bin/sh' 'export LC_ALL=C.UTF-8' \
		'exec "$(JAVA_BIN)java" $(BRIEF) $$JAVA_OPTS -cp "$(CURDIR)/build/driver-classes:$(CLASSES)" Driver' > $@
	chmod +x $@

# Java runs a single source file without a separate compilation.
build/helpers: $(BUILT) Makefile
	@printf '%s\n' '#!/bin/sh' \
		'exec "$(JAVA_BIN)java" $(BRIEF) -cp "$(CLASSES)" "$(CURDIR)/src/helpers/java/Helpers.java" "$$@"' > $@
	chmod +x $@
