// Command notices prints the licence notices of all that is compiled into reins, for the GOOS and GOARCH that it is given.
// Run it in the root of the repository: notices linux amd64.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// library is a module, and the folders of it in which a notice would apply to reins.
type library struct {
	root    string
	folders map[string]bool
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: notices GOOS GOARCH")
	}
	libraries, err := compiledIn(os.Args[1], os.Args[2])
	if err != nil {
		log.Fatal("notices: ", err)
	}
	fmt.Println("reins contains the works below. Each is followed by its own notices.")
	for _, name := range slices.Sorted(maps.Keys(libraries)) {
		text, err := libraries[name].notices()
		if err != nil {
			log.Fatalf("notices: %s: %s", name, err)
		}
		fmt.Printf("\n======== %s\n%s", name, text)
	}
}

// compiledIn returns the libraries by name and version. The standard library is one, and reins itself,
// for the data that it embeds.
func compiledIn(goos, goarch string) (map[string]library, error) {
	list := exec.Command("go", "list", "-deps", "-json=Dir,Root,Standard,Module", ".")
	list.Env, list.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch), os.Stderr
	out, err := list.Output()
	if err != nil {
		return nil, err
	}
	libraries := map[string]library{}
	for packages := json.NewDecoder(bytes.NewReader(out)); packages.More(); {
		var p struct {
			Dir, Root string
			Standard  bool
			Module    struct{ Path, Version, Dir string }
		}
		if err := packages.Decode(&p); err != nil {
			return nil, err
		}
		name, root := strings.TrimSpace(p.Module.Path+" "+p.Module.Version), p.Module.Dir
		if p.Standard {
			name, root = "Go's standard library", p.Root
		}
		if _, known := libraries[name]; !known {
			libraries[name] = library{root, map[string]bool{root: true}}
		}
		for folder := p.Dir; len(folder) > len(root); folder = filepath.Dir(folder) {
			libraries[name].folders[folder] = true
		}
	}
	return libraries, nil
}

// notices fails for a library that has none, since it could not be passed on.
func (l library) notices() (string, error) {
	isNotice := regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying|copyright|notice|patents)`)
	var text strings.Builder
	for _, folder := range slices.Sorted(maps.Keys(l.folders)) {
		files, err := os.ReadDir(folder)
		if err != nil {
			return "", err
		}
		for _, file := range files {
			if file.IsDir() || !isNotice.MatchString(file.Name()) || filepath.Ext(file.Name()) == ".go" {
				continue
			}
			path := filepath.Join(folder, file.Name())
			notice, err := os.ReadFile(path)
			if err != nil {
				return "", err
			}
			fmt.Fprintf(&text, "\n-------- %s\n\n%s\n", strings.TrimPrefix(path, l.root+"/"), bytes.TrimRight(notice, "\n"))
		}
	}
	if text.Len() == 0 {
		return "", fmt.Errorf("%s has no licence file; find out whether it may be passed on", l.root)
	}
	return text.String(), nil
}
