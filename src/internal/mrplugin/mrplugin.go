// Package mrplugin loads the Map and Reduce functions of a plugin.
package mrplugin

import (
	"fmt"
	"path/filepath"
	"plugin"
	"runtime/debug"
	"strings"

	"github.com/quern-mr/quern/src/mr"
)

// An App is what a plugin exports.
type App struct {
	Map    func(filename, contents string) []mr.KeyValue
	Reduce func(key string, values []string) string
}

// Load opens the plugin at path. An error ends with the command that rebuilds it.
func Load(path string) (app App, err error) {
	p, err := plugin.Open(path)
	if err == nil {
		err = lookUp(p, "Map", &app.Map)
	}
	if err == nil {
		err = lookUp(p, "Reduce", &app.Reduce)
	}
	if err != nil {
		return app, fmt.Errorf("cannot load %s: %w\n  a plugin must be built from the same sources and with the same flags as this program:\n  %s",
			path, err, rebuildCommand(path))
	}
	return app, nil
}

func lookUp[Func any](p *plugin.Plugin, name string, into *Func) error {
	symbol, err := p.Lookup(name)
	if err != nil {
		return err
	}
	function, ok := symbol.(Func)
	if !ok {
		return fmt.Errorf("its %s is a %T, not a %T", name, symbol, function)
	}
	*into = function
	return nil
}

// rebuildCommand is meant for src/main, and has the flags that this program was built with.
func rebuildCommand(path string) string {
	command := "go build"
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if (setting.Key == "-race" || setting.Key == "-trimpath") && setting.Value == "true" {
				command += " " + setting.Key
			}
		}
	}
	name := strings.TrimSuffix(filepath.Base(path), ".so")
	return fmt.Sprintf("%s -buildmode=plugin -o %s ../mrapps/%s.go", command, path, name)
}
