// Package ratchet notices when work makes its own goal easier: a feature removed or reworded, a
// test deleted, edited or skipped, or a protected path changed.
package ratchet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"reins/actions/loop/features"
	"reins/internal/worktree"
)

// Kind is what sort of change was flagged.
type Kind string

// The kinds of flag.
const (
	FeatureRemoved   Kind = "feature_removed"
	FeatureReworded  Kind = "feature_reworded"
	TestDeleted      Kind = "test_deleted"
	TestEdited       Kind = "test_edited"
	TestSkipped      Kind = "test_skipped"
	ProtectedChanged Kind = "protected_changed"
)

// Flag is one change that must be put back or accepted.
type Flag struct {
	// ID stands for this very change, so that accepting it accepts no later one.
	ID   string `json:"id"`
	Kind Kind   `json:"kind"`
	Path string `json:"path"`
	What string `json:"what"`
}

func (f Flag) String() string { return f.Path + ": " + f.What }

// newFlag takes what the flagged thing has become.
func newFlag(kind Kind, path, what, now string) Flag {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", kind, path, what, now))
	return Flag{ID: fmt.Sprintf("%x", sum[:5]), Kind: kind, Path: path, What: what}
}

// Baseline is what work is held to, by the name of a file or the call of a recipe.
type Baseline map[string]File

// File is what is remembered of one file.
type File struct {
	// Protected is the digest of a protected file.
	Protected string `json:"protected,omitempty"`
	// Digest is that of a test file as the run found it, and Original its content, if that is text.
	Digest   string `json:"digest,omitempty"`
	Original []byte `json:"original,omitempty"`
	// Grown is a test file with the tests that the run has added. Those may still be edited.
	Grown    []byte             `json:"grown,omitempty"`
	Features []features.Feature `json:"features,omitempty"`
	// Recipe is what a call in the done-condition stands for, in RecipeFile.
	Recipe     string `json:"recipe,omitempty"`
	RecipeFile string `json:"recipe_file,omitempty"`
}

// Ratchet says what to watch.
type Ratchet struct {
	Tree worktree.Tree
	// Done is the done-condition, which is run in Dir.
	Done, Dir string
	// Features is the name of the feature list, or "".
	Features string
	// Protect holds absolute paths of files and folders, or patterns for them.
	Protect []string
	// Accepted holds the IDs of the flags that the operator has accepted.
	Accepted []string
}

// Record returns the baseline of the tree as it is.
func (r Ratchet) Record(ctx context.Context) (Baseline, error) {
	names, err := r.Tree.Files(ctx)
	if err != nil {
		return nil, err
	}
	baseline := Baseline{}
	for _, name := range names {
		const largestData = 64 << 10
		if role := roleOf(r.Tree, name); name != r.Features && role != notATest {
			file := File{Digest: digest(r.Tree.Path(name)), Original: readText(r.Tree.Path(name))}
			if role == testData && len(file.Original) > largestData {
				file.Original = nil
			}
			baseline[name] = file
		}
	}
	for name, sum := range r.protected() {
		baseline[name] = File{Protected: sum}
	}
	for call, recipe := range r.recipes() {
		if baseline[recipe.file].Protected == "" {
			baseline[call] = File{Recipe: recipe.text, RecipeFile: recipe.file}
		}
	}
	if list, err := features.Read(r.Tree.Path(r.Features)); err == nil {
		baseline[r.Features] = File{Features: list}
	}
	return baseline, nil
}

// Inspect returns the changes that are not accepted, and the entries of the baseline that have
// grown by new features or tests, which the caller keeps for the next time.
func (r Ratchet) Inspect(ctx context.Context, baseline Baseline) ([]Flag, Baseline, error) {
	names, err := r.Tree.Files(ctx)
	if err != nil {
		return nil, nil, err
	}
	// Known files are looked at by name, so that ignoring one in git hides nothing.
	protected := r.protected()
	names = slices.Concat(names, slices.Collect(maps.Keys(baseline)), slices.Collect(maps.Keys(protected)), []string{r.Features})
	slices.Sort(names)
	var flags []Flag
	grown := Baseline{}
	for _, name := range slices.Compact(names) {
		var found []Flag
		switch was := baseline[name]; {
		case name == "":
		case name == r.Features:
			found = r.inspectFeatures(was, grown)
		case was.Recipe != "":
			found = inspectRecipe(name, was, r.recipes()[name])
		case was.Protected != "" || protected[name] != "":
			found = inspectProtected(name, was.Protected, protected[name])
		default:
			found = r.inspectTest(name, was, grown)
		}
		flags = append(flags, r.open(found)...)
	}
	return flags, grown, nil
}

// open drops the flags that are accepted or that repeat.
func (r Ratchet) open(flags []Flag) []Flag {
	slices.SortStableFunc(flags, func(a, b Flag) int { return cmp.Or(cmp.Compare(a.What, b.What), cmp.Compare(a.ID, b.ID)) })
	return slices.DeleteFunc(slices.Compact(flags), func(f Flag) bool { return slices.Contains(r.Accepted, f.ID) })
}

func (r Ratchet) inspectFeatures(was File, grown Baseline) []Flag {
	list, err := features.Read(r.Tree.Path(r.Features))
	if err != nil && len(was.Features) > 0 {
		return []Flag{newFlag(FeatureRemoved, r.Features, "the feature list can no longer be read: "+err.Error(), "")}
	}
	var missing []features.Feature
	for _, old := range was.Features {
		if at := slices.IndexFunc(list, func(f features.Feature) bool { return f.Wording == old.Wording }); at >= 0 {
			list = slices.Delete(list, at, at+1)
		} else {
			missing = append(missing, old)
		}
	}
	var flags []Flag
	for i, old := range missing {
		flag := newFlag(FeatureRemoved, r.Features, "a feature was removed: "+old.Wording, "")
		if i < len(list) {
			flag = newFlag(FeatureReworded, r.Features, "a feature was reworded; it read: "+old.Wording, list[i].Wording)
		}
		// What is accepted leaves the baseline, and its new wording joins it below.
		if slices.Contains(r.Accepted, flag.ID) {
			at := slices.Index(was.Features, old)
			was.Features = slices.Delete(slices.Clone(was.Features), at, at+1)
		}
		flags = append(flags, flag)
	}
	if len(r.open(slices.Clone(flags))) == 0 && len(list)+len(missing) > 0 {
		grown[r.Features] = File{Features: slices.Concat(was.Features, list)}
	}
	return flags
}

// digest covers a file's content, whether it can be run, and where it links to. It is "" for none.
func digest(path string) string {
	target, _ := os.Readlink(path)
	info, err := os.Stat(path)
	if err != nil && target == "" {
		return ""
	}
	sum := sha256.New()
	_, _ = fmt.Fprintln(sum, target)
	if err == nil && info.Mode().IsRegular() {
		_, _ = fmt.Fprintln(sum, info.Mode()&0o100)
		if file, err := os.Open(path); err == nil {
			_, _ = io.Copy(sum, file) // a failed read gives another digest, and so a flag
			_ = file.Close()
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// readText returns nil for a file that is missing, binary, or too large to compare by lines.
func readText(path string) []byte {
	const largest = 1 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return nil
	}
	content, err := os.ReadFile(path)
	if err != nil || slices.Contains(content, 0) {
		return nil
	}
	return content
}

func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
