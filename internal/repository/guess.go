package repository

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"reins/internal/event"
)

// Directory is what logs tell of a directory, which may be gone or on another machine.
type Directory struct {
	Path string
	// InGit says that an agent logged a branch there.
	InGit  bool
	Remote string
	// Found is where it lay on this machine, if it was ever seen here.
	Found event.Checkout
}

var layouts = sync.OnceValue(func() (p struct{ worktree, home *regexp.Regexp }) {
	// shop/.claude/worktrees/x, shop/.worktrees/x, shop.worktrees/x and shop-worktrees/x
	p.worktree = regexp.MustCompile(`^(.*?[^/\\._-])(?:[/\\]\.(?:\w+[/\\])?|\.|-|__)worktrees[/\\][^/\\]+`)
	p.home = regexp.MustCompile(`^(?:[A-Za-z]:)?(?:[/\\](?:root|(?:home|Users)(?:[/\\][^/\\]+)?)?)?$`)
	return p
})

// Guess says, by path, where directories lie. One that was not found belongs to the repository that the name of
// its worktree folder tells, to the outermost directory around it that is in git, or to the shortest with its remote.
func Guess(directories []Directory) map[string]event.Checkout {
	slices.SortFunc(directories, func(a, b Directory) int {
		return cmp.Or(cmp.Compare(len(b.Found.Repository), len(a.Found.Repository)), cmp.Compare(len(a.Path), len(b.Path)), cmp.Compare(a.Path, b.Path))
	})
	// roots has the directories that are in git, each with its repository.
	all, roots, byRemote := map[string]event.Checkout{}, map[string]event.Checkout{}, map[string]string{}
	for _, dir := range directories {
		checkout := cmp.Or(dir.Found, worktreeByName(dir.Path), around(dir.Path, roots))
		if main := byRemote[dir.Remote]; checkout.Repository == "" && main != "" {
			checkout = event.Checkout{Repository: main, Worktree: dir.Path}
		}
		all[dir.Path] = checkout
		checkout.Repository = cmp.Or(checkout.Repository, dir.Path)
		// A repository of dotfiles in the home folder does not hold every project.
		if dir.InGit && !layouts().home.MatchString(dir.Path) {
			roots[dir.Path] = checkout
		}
		if dir.Remote != "" && byRemote[dir.Remote] == "" {
			byRemote[dir.Remote] = checkout.Repository
		}
	}
	return all
}

func worktreeByName(dir string) event.Checkout {
	match := layouts().worktree.FindStringSubmatch(dir)
	if match == nil || layouts().home.MatchString(match[1]) { // ~/.codex/worktrees holds those of all repositories
		return event.Checkout{}
	}
	return event.Checkout{Repository: match[1], Worktree: match[0]}
}

func around(dir string, roots map[string]event.Checkout) event.Checkout {
	for end := len(dir); end > 0; end = strings.LastIndexAny(dir[:end], `/\`) {
		if checkout, found := roots[dir[:end]]; found {
			return checkout
		}
	}
	return event.Checkout{}
}

// RemoteName gives the addresses of one repository one name, such as example.com/acme/shop, which holds no password.
func RemoteName(address string) string {
	if _, rest, found := strings.Cut(address, "://"); found {
		address = rest
	}
	address = strings.Replace(address[strings.LastIndexByte(address, '@')+1:], ":", "/", 1)
	return strings.ToLower(strings.TrimSuffix(strings.TrimSuffix(address, "/"), ".git"))
}
