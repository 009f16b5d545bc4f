# The Claude Code hook of reins, written by `reins hooks install`. `reins hooks remove` undoes that.
# It runs no part of reins: it only looks for the files that reins leaves in this folder. Each is
# named after what it is meant for, so that a late one does nothing.

event=$1
here=${0%/*}
[ -n "$CLAUDE_PID" ] || exit 0

# look reads the agent's registration. The stamp changes whenever its status does.
look() {
	registration=
	while IFS= read -r line || [ -n "$line" ]; do
		registration=$registration$line line=
	done <"$here/../sessions/$CLAUDE_PID.json"
	stamp=${registration#*\"statusUpdatedAt\":}
	stamp=${stamp%%[!0-9]*}
}

has() {
	case $registration in *"$1"*) return 0 ;; esac
	return 1
}

look
if [ -e "$here/$CLAUDE_PID.$stamp.stop" ]; then
	why='Interrupted through reins'
	case $event in
	PreToolUse) echo '{"continue":false,"stopReason":"'"$why"'","hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"'"$why"'"}}' ;;
	PermissionRequest) echo '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"deny","interrupt":true,"message":"'"$why"'"}}}' ;;
	*) echo '{"continue":false,"stopReason":"'"$why"'"}' ;;
	esac
	exit 0
fi

# In tmux reins has the keyboard, and without a terminal there is no dialog to wait beside.
# A background session has no pane, whatever it has inherited.
has '"kind":"bg"' && TMUX_PANE=
[ "$event" = PermissionRequest ] && [ -z "$TMUX_PANE" ] && has '"entrypoint":"cli"' || exit 0

# The dialog is on screen meanwhile, and whoever answers first decides.
ask=$here/$CLAUDE_PID.$$.ask
answer=$here/$CLAUDE_PID.$$.answer
request=$here/$CLAUDE_PID.$$.request
trap 'rm -f "$ask" "$answer" "$request"' EXIT
trap 'exit 0' HUP INT TERM
umask 077
cat >"$request"
: >"$ask"
dialog= polls=0
while kill -0 "$CLAUDE_PID" && [ -e "$ask" ]; do
	if [ -e "$answer" ]; then
		cat "$answer"
		break
	fi
	look
	if [ "$polls" -lt 10 ]; then # the registration may lag behind the dialog
		polls=$((polls + 1))
		if { has '"permission prompt"' || has '"input needed"'; } && [ "$stamp" != "$dialog" ]; then
			dialog=$stamp
			echo "$dialog" >"$ask"
		fi
	elif [ -n "$registration" ] && [ "$stamp" != "$dialog" ]; then
		break
	fi
	sleep 0.2 || break
done
