package actions

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/term"
	"github.com/google/uuid"

	"reins/internal/proc"
)

type object = map[string]any

// fake is a small agent with Claude Code's registry, log, inbox, screen and keys. A prompt that holds
// WORK keeps it busy, ASK opens a dialog, LIMIT hits a limit, and a request for a handoff is met
// unless the file "lazy" is in its directory.
type fake struct {
	mu                       sync.Mutex
	home, session, socket    string
	status, waitingFor, call string
	draft, stash             string
	queued                   []string
}

func runFake() {
	f := &fake{}
	flag.StringVar(&f.home, "home", "", "")
	flag.StringVar(&f.session, "session-id", uuid.NewString(), "")
	flag.String("settings", "", "")
	resume, inbox, version := flag.String("resume", "", ""), flag.String("inbox", "on", "on, off or deaf"), flag.Bool("version", false, "")
	flag.Parse()
	if exists("broken") || exists("dies") && !*version {
		fmt.Println("the fake cannot start")
		os.Exit(1)
	}
	if *version {
		return
	}
	if *resume != "" && !exists("forgets") {
		f.session = *resume
	}
	_, _ = term.MakeRaw(os.Stdin.Fd())
	fmt.Print("\x1b[?2004h")
	if *inbox != "off" {
		f.listen(*inbox == "on")
	}
	ending := make(chan os.Signal, 1)
	signal.Notify(ending, syscall.SIGTERM, syscall.SIGHUP)
	f.do(func() {
		if f.become("idle", ""); flag.NArg() > 0 {
			f.prompt(flag.Arg(0), object{"promptSource": "typed"})
		}
	})
	go f.readKeys()
	<-ending
	_ = os.Remove(f.registration())
}

func (f *fake) do(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
	box := strings.ReplaceAll(f.draft, "\n", " ")
	if len(box) > 70 {
		box = "[Pasted text #1]"
	}
	screen := "────\n❯ " + box + "\n────\n  ? for shortcuts"
	if f.status == "waiting" {
		screen = "────\n Do you want to proceed?\n ❯ 1. Yes\n   2. No"
	}
	fmt.Print("\x1b[H\x1b[2J" + strings.ReplaceAll(screen, "\n", "\r\n"))
}

func (f *fake) registration() string {
	return filepath.Join(f.home, ".claude", "sessions", strconv.Itoa(os.Getpid())+".json")
}

func (f *fake) become(status, waitingFor string) {
	f.status, f.waitingFor = status, waitingFor
	self, _ := proc.Find(os.Getpid())
	cwd, _ := os.Getwd()
	data, _ := json.Marshal(object{"pid": self.PID, "procStart": strconv.FormatInt(self.Start, 10), "sessionId": f.session, "cwd": cwd,
		"startedAt": self.StartedAt().UnixMilli(), "entrypoint": "cli", "messagingSocketPath": f.socket,
		"status": status, "waitingFor": waitingFor, "statusUpdatedAt": time.Now().UnixMilli()})
	_ = os.WriteFile(f.registration()+".new", data, 0o600)
	_ = os.Rename(f.registration()+".new", f.registration())
}

func (f *fake) log(role string, content any, record object) {
	cwd, _ := os.Getwd()
	record["type"], record["sessionId"], record["uuid"], record["cwd"], record["timestamp"] = role, f.session, uuid.NewString(), cwd, time.Now()
	record["message"] = object{"id": uuid.NewString(), "role": role, "content": content, "stop_reason": record["stop"]}
	f.append(record)
}

func (f *fake) append(record object) {
	file, _ := os.OpenFile(filepath.Join(f.home, ".claude", "projects", "p", f.session+".jsonl"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	defer file.Close()
	_ = json.NewEncoder(file).Encode(record)
}

func (f *fake) prompt(text string, record object) {
	if text == "/clear" {
		f.session = uuid.NewString()
		f.become("idle", "")
		return
	}
	f.log("user", text, record)
	_, path, asked := strings.Cut(text, "Write a handoff file at ")
	switch {
	case strings.HasPrefix(text, "WORK"):
		tool := exec.Command("sleep", "600")
		_ = tool.Start()
		_ = os.WriteFile("tool.pid", []byte(strconv.Itoa(tool.Process.Pid)), 0o600)
		f.callTool("Bash", object{"command": "sleep 600"})
		f.become("busy", "")
	case strings.HasPrefix(text, "ASK"):
		f.callTool("Bash", object{"command": "rm -r build"})
		f.become("waiting", "permission prompt")
	case strings.HasPrefix(text, "LIMIT"):
		f.callTool("Edit", object{"file_path": "/src/charge.go", "old_string": "a", "new_string": "b"})
		f.result(object{}, false)
		f.callTool("Edit", object{"file_path": "/src/missing.go", "old_string": "a", "new_string": "b"})
		f.result(object{}, true)
		f.callTool("TodoWrite", object{"todos": []object{{"content": "Port refunds", "status": "pending"}, {"content": "Port charges", "status": "completed"}}})
		f.result(object{}, false)
		f.log("assistant", []object{{"type": "text", "text": "Limit reached"}}, object{"isApiErrorMessage": true, "error": "rate_limit"})
	case asked && !exists("lazy"):
		_ = os.WriteFile(strings.SplitAfter(path, ".md")[0], []byte("Next: refunds.\n"), 0o600)
		fallthrough
	default:
		f.endTurn()
	}
}

func (f *fake) callTool(name string, input object) {
	f.call = uuid.NewString()
	f.log("assistant", []object{{"type": "tool_use", "id": f.call, "name": name, "input": input}}, object{"stop": "tool_use"})
}

func (f *fake) result(record object, failed bool) {
	f.log("user", []object{{"type": "tool_result", "tool_use_id": f.call, "content": "result", "is_error": failed}}, record)
}

func (f *fake) endTurn() {
	f.log("assistant", []object{{"type": "text", "text": "Done."}}, object{"stop": "end_turn"})
	f.rest()
}

func (f *fake) rest() {
	f.become("idle", "")
	if len(f.queued) > 0 {
		text := f.queued[0]
		f.queued = f.queued[1:]
		f.prompt(text, object{"isMeta": true, "promptSource": "system", "origin": object{"kind": "peer"}})
	}
}

func (f *fake) listen(hears bool) {
	f.socket = filepath.Join(f.home, strconv.Itoa(os.Getpid()))
	listener, _ := net.Listen("unix", f.socket)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			var line struct{ Message struct{ Content string } }
			_ = json.NewDecoder(conn).Decode(&line)
			f.do(func() {
				file, _ := os.OpenFile("inbox.txt", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
				defer file.Close()
				fmt.Fprintln(file, line.Message.Content)
				f.append(object{"type": "queue-operation", "operation": "enqueue", "content": line.Message.Content})
				if f.queued = append(f.queued, line.Message.Content); hears && f.status == "idle" {
					f.rest()
				}
			})
		}
	}()
}

func (f *fake) readKeys() {
	in := bufio.NewReader(os.Stdin)
	for key, err := in.ReadByte(); err == nil; key, err = in.ReadByte() {
		if next, _ := in.Peek(min(5, in.Buffered())); key != '\x1b' || string(next) != "[200~" {
			f.do(func() { f.press(key) })
			continue
		}
		var paste string
		for !strings.HasSuffix(paste, "\x1b[201~") {
			part, _ := in.ReadString('~')
			paste += part
		}
		f.do(func() { f.draft += strings.ReplaceAll(paste[5:len(paste)-6], "\r", "\n") })
	}
}

func (f *fake) press(key byte) {
	const stashKey, eraseKey, wakeKey, typistKey = 0x13, 0x15, 0x17, 0x14
	switch {
	case f.status == "waiting" && (key == '1' || key == '\r'):
		_ = os.WriteFile("approved", nil, 0o600)
		f.result(object{}, false)
		f.endTurn()
	case key == '\x1b' && f.status != "idle":
		f.result(object{"toolDenialKind": "user-rejected"}, true)
		f.log("user", []object{{"type": "text", "text": "[Request interrupted by user]"}}, object{})
		f.rest()
	case key == stashKey:
		f.draft, f.stash = f.stash, f.draft
	case key == typistKey: // someone keeps changing the draft while the file "typist" is there
		go func() {
			for n := 0; exists("typist"); n++ {
				f.do(func() { f.draft = "I am." + strconv.Itoa(n) })
				time.Sleep(20 * time.Millisecond)
			}
		}()
	case key == eraseKey:
		f.draft = ""
	case key == wakeKey: // as a background task would
		f.callTool("Bash", object{"command": "make"})
		f.become("busy", "")
	case key == '\r':
		text := f.draft
		f.draft, f.stash = f.stash, ""
		f.prompt(text, object{"promptSource": "typed"})
	case key >= ' ':
		f.draft += string(key)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
