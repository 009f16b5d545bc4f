package tmux

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"reins/internal/proc"
)

// ErrNoPane says that a process's terminal is not a tmux pane.
var ErrNoPane = errors.New("it does not run in a tmux pane")

// PaneOf finds the pane that is the process's own terminal. An inherited $TMUX_PANE proves nothing:
// an editor started from a pane passes it on to its own terminals.
func PaneOf(ctx context.Context, process proc.ID) (Pane, error) {
	lineage := process.Lineage()
	if len(lineage) == 0 || lineage[0].Terminal == 0 {
		return Pane{}, ErrNoPane
	}
	// A pane's root is the last ancestor on the same terminal, and the server is its parent.
	above := slices.IndexFunc(lineage, func(i proc.Info) bool { return i.Terminal != lineage[0].Terminal })
	if above < 0 || !strings.HasPrefix(lineage[above].Name, "tmux") {
		return Pane{}, ErrNoPane
	}
	failure := ErrNoPane
	for _, server := range candidates(lineage[:above], lineage[above].ID) {
		panes, err := server.read(ctx, []string{"list-panes", "-a", "-F", "#{pane_pid} #{pane_id}"})
		if err != nil {
			failure = fmt.Errorf("its tmux server cannot be reached: %w", err)
		}
		for line := range strings.Lines(panes) {
			if id, ok := strings.CutPrefix(strings.TrimSpace(line), strconv.Itoa(lineage[above-1].PID)+" "); ok {
				return Pane{Server: server, ID: id}, nil
			}
		}
	}
	return Pane{}, failure
}

// candidates lists the sockets that the server may have: from $TMUX in its pane, and, in case that
// was cleared, from its own command line.
func candidates(inPane []proc.Info, server proc.ID) []Server {
	var servers []Server
	for _, info := range inPane {
		env, _ := info.Environ()
		if parts := strings.Split(env.Get("TMUX"), ","); len(parts) >= 3 { // socket,pid,session
			servers = append(servers, Server(strings.Join(parts[:len(parts)-2], ",")))
		}
	}
	return slices.Compact(append(servers, socketFromArgs(server)))
}

func socketFromArgs(server proc.ID) Server {
	args, _ := server.Args()
	label := "default"
	for i := 1; i+1 < len(args); i++ {
		switch args[i] {
		case "-S":
			return Server(args[i+1])
		case "-L":
			label = args[i+1]
		}
	}
	dir := "/tmp"
	if env, _ := server.Environ(); env.Get("TMUX_TMPDIR") != "" {
		dir = env.Get("TMUX_TMPDIR")
	}
	return Server(filepath.Join(dir, "tmux-"+strconv.Itoa(os.Getuid()), label))
}

// Resolve finds the pane that a target such as "%3" or "work:1.0" names.
func (s Server) Resolve(ctx context.Context, target string) (Pane, error) {
	// display-message alone would fall back to the current pane if the target were wrong.
	out, err := s.run(ctx, "", []string{"has-session", "-t", target}, []string{"display-message", "-p", "-t", target, paneFormat})
	return parsePane(out), err
}

const paneFormat = "#{pane_id} #{socket_path}"

func parsePane(out string) Pane {
	id, socket, _ := strings.Cut(out, " ")
	return Pane{Server: Server(socket), ID: id}
}

// Foreground returns the leader of the process group that gets the pane's keys.
func (s Screen) Foreground() (proc.Info, error) {
	root, err := proc.Find(s.RootPID)
	if err != nil || s.Dead {
		return proc.Info{}, proc.ErrGone
	}
	return proc.Find(root.ForegroundGroup)
}

// Reaches returns an error unless keys sent to the pane go to this process, and to it alone.
func (s Screen) Reaches(process proc.ID) error {
	info, err := process.Info()
	if err != nil {
		return err
	}
	root, err := proc.Find(s.RootPID)
	switch {
	case err != nil || s.Dead || root.Terminal != info.Terminal || !info.Foreground():
		return errors.New("it is not the foreground process of its pane")
	case s.Deaf:
		return errors.New("its pane ignores input or is synchronised with others")
	}
	return nil
}
