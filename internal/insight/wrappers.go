package insight

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// started returns the commands that do the work of one as it was typed, which may only start others.
func (c command) started() []command {
	c = c.unwrapped()
	if len(c.args) == 0 {
		return nil
	}
	c.downloaded = slices.ContainsFunc(c.args[1:], func(arg string) bool { return hasAnyPrefix(arg, "$(curl ", "<(curl ", "$(wget ", "<(wget ") })
	switch {
	case c.is("find"):
		return append(masked(c.startedByFind()), c)
	case len(c.args) == 3 && c.is("sh bash zsh") && strings.HasSuffix(c.args[1], "c") && !c.downloaded:
		inner := commandsIn(c.args[2], c.dir)
		for i := range inner {
			if c.contained {
				inner[i].contained, inner[i].outputs = true, nil
			}
		}
		return inner
	}
	return []command{c}
}

// startedByFind returns what find does to its matches, with a pattern such as src/*.py in their place.
func (c command) startedByFind() []command {
	action := slices.IndexFunc(c.args, func(arg string) bool { return isOneOf(arg, "-exec -execdir -delete") })
	if action < 0 {
		return nil
	}
	name := "*"
	if at := slices.Index(c.args[:action], "-name"); at > 0 && !isOneOf(c.args[at-1], `! \! -not`) {
		name = c.args[at+1]
	}
	var matches []string
	for _, root := range c.args[1:] {
		if hasAnyPrefix(root, "-", "(", `\`, "!") {
			break
		}
		matches = append(matches, root+"/"+name)
	}
	words := c.args[action+1:]
	if c.args[action] == "-delete" {
		words = []string{"rm", "-r", "{}"}
	}
	inner := command{origin: c.String(), dir: c.dir, contained: c.contained}
	for _, word := range words {
		if isOneOf(word, `; \; +`) {
			break
		}
		if word == "{}" {
			inner.args = append(inner.args, matches...)
		} else {
			inner.args = append(inner.args, word)
		}
	}
	return inner.started()
}

// unwrapped drops the programs that only start another, with their options, and the program's folder.
func (c command) unwrapped() command {
	for len(c.args) > 0 {
		c.args[0] = strings.TrimSuffix(path.Base(strings.TrimPrefix(c.args[0], `\`)), ".exe")
		skip := wrapperLength(c.args)
		if skip == 0 {
			break
		}
		c.fed = c.fed || c.is("xargs")
		c.contained = c.contained || c.is("docker podman docker-compose podman-compose kubectl")
		valued := valuedOptions(c.args[0])
		for c.args = c.args[skip:]; len(c.args) > 0 && isWrapperOption(c.args[0]); c.args = c.args[1:] {
			if len(c.args) > 1 && isOneOf(c.args[0], valued) {
				c.args = c.args[1:]
			} else if strings.Contains(c.args[0], "=") {
				c.env = append(c.env, c.args[0])
			}
		}
	}
	return c
}

// valuedOptions lists the options of a wrapper whose values could be taken for the program.
func valuedOptions(wrapper string) string {
	own := map[string]string{"timeout": "-s --signal", "gtimeout": "-s --signal", "sudo": "-u -g", "xargs": "-I -d -a", "env": "-u -C"}
	return cmp.Or(own[wrapper], "--with --project --directory --extra --group --python --package --filter --name --env-file --from -p -n -u")
}

// wrapperLength returns how many words belong to a wrapper, and zero for another program.
func wrapperLength(args []string) int {
	switch args[0] {
	case "wsl":
		return max(slices.Index(args, "--"), slices.Index(args, "-e"), 0) + 1
	case "rtk":
		if len(args) > 2 && isOneOf(args[1], "test proxy err") {
			return 2
		}
		return 1
	case "env", "sudo", "nice", "nohup", "time", "timeout", "gtimeout", "stdbuf", "xvfb-run", "npx", "bunx", "pnpx", "uvx", "exec",
		"cross-env", "caffeinate", "nyc", "c8", "builtin", "xargs":
		return 1
	case "command":
		if hasOneOf(args[:min(2, len(args))], "-v -V") {
			return 0
		}
		return 1
	case "docker", "podman", "docker-compose", "podman-compose", "kubectl":
		return containerLength(args)
	case "mise", "dotenv", "dotenvx", "doppler", "op", "infisical", "devbox", "aws-vault":
		if len(args) > 1 && args[0] == "mise" && !isOneOf(args[1], "exec x") {
			return 0
		}
		return slices.Index(args, "--") + 1
	case "nix":
		return max(slices.Index(args, "-c"), slices.Index(args, "--command")) + 1
	}
	if len(args) < 2 {
		return 0
	}
	switch args[0] + " " + args[1] {
	case "uv run", "poetry run", "pipenv run", "pdm run", "hatch run", "pixi run", "bundle exec", "pnpm exec", "npm exec", "yarn exec",
		"pnpm dlx", "bun x", "conda run", "mamba run", "micromamba run", "coverage run", "rye run", "asdf exec":
		return 2
	case "direnv exec":
		return min(3, len(args))
	}
	if at := slices.Index(args, "-m"); at > 0 && strings.HasPrefix(args[0], "python") {
		if _, script := options(args[1:at], "-W -X"); len(script) == 0 {
			return at + 1
		}
	}
	return 0
}

// containerLength counts the words before the command that is run in a container and waited for.
func containerLength(args []string) int {
	verb := slices.IndexFunc(args, func(arg string) bool { return isOneOf(arg, "exec run") })
	if verb < 0 {
		return 0
	}
	if args[0] == "kubectl" {
		return slices.Index(args, "--") + 1
	}
	const valued = "-e --env --env-file -u --user -w --workdir -v --volume --mount -p --publish --name --network --platform --index --cpus -m --memory"
	for i := verb + 1; i < len(args)-1; i++ {
		switch arg := args[i]; {
		case isOneOf(arg, "-d --detach --entrypoint"):
			return 0
		case isOneOf(arg, valued):
			i++
		case strings.HasPrefix(arg, "-"):
		case strings.HasPrefix(args[i+1], "-"): // the image's own program takes these
			return 0
		default:
			return i + 1
		}
	}
	return 0
}

// isWrapperOption knows a flag, a variable and a duration.
func isWrapperOption(arg string) bool {
	return arg == "" || arg[0] == '-' || arg[0] >= '0' && arg[0] <= '9' || strings.Contains(arg, "=")
}
