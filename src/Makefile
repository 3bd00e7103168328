PROGRAMS := $(basename $(wildcard main/*.go))
PLUGINS := $(patsubst %.go,%.so,$(wildcard mrapps/*.go))
CUT_BOOKS := $(foreach n,1 2 3 4 5 6 7 8,main/pg-opticks-part$(n).txt)
OWN_BOOKS := $(filter-out $(CUT_BOOKS),$(wildcard main/pg-*.txt))

# A plugin loads only into a program built with the same flags. So `mr` and `build` each make
# all of both, and leave it to go to tell what is up to date.
.PHONY: mr build proto books clean $(PROGRAMS) $(PLUGINS)

# Runs the seven tests, or those that RUN picks: make RUN="-run Wc" mr
mr: books
	$(MAKE) build RACE=-race
	cd mr && MR_BUILT=1 go test -v -race -vet=off $(RUN)

build: $(PROGRAMS) $(PLUGINS)

$(PROGRAMS):
	go build $(RACE) -ldflags=-w -o $@ $@.go

$(PLUGINS):
	go build $(RACE) -ldflags=-w -buildmode=plugin -o $@ $(@:.so=.go)

proto:
	$(MAKE) -C .. proto

# Until the user brings books, eight are cut from a text that comes with Go.
books:
ifeq ($(OWN_BOOKS),)
	text="$$(go env GOROOT)/src/testdata/Isaac.Newton-Opticks.txt" && \
	awk -v lines="$$(wc -l < "$$text")" \
		'{ part = NR > lines + 0 ? 8 : int((NR - 1) * 8 / lines) + 1; print > ("main/pg-opticks-part" part ".txt") }' "$$text"
else
	rm -f $(CUT_BOOKS)
endif

clean:
	rm -rf $(PROGRAMS) $(PLUGINS) $(CUT_BOOKS) main/*.so main/mr-* main/.mr-tmp-* mr/mr-tmp-*
