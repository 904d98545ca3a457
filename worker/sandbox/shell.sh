# shellcheck shell=dash
# The start of a session's input. This shell is process 1, which nothing inside can signal. It uses
# only builtins, so that it works in any image whose /bin/sh is dash, bash or BusyBox.

# Anywhere but in a process namespace of its own, "kill -9 -1" would reach the host.
[ $$ = 1 ] || { echo 'the shell is not process 1'; exit 1; }
ulimit -c 0
exec 3<&0

# fixpoint_run MARKER PROGRAM prints: MARKER, the output, MARKER, the status and the kills for memory.
fixpoint_run() {
	printf %s "$1"
	fixpoint_watch <&3 &
	# In the foreground, or tests would inherit an ignored SIGINT. Opening /dev/stdout anew keeps
	# a program that makes its output non-blocking from affecting later commands.
	printf %s "$2" | /bin/sh >/dev/stdout 2>&1 3<&-
	fixpoint_status=$?
	fixpoint_end_the_rest
	fixpoint_count_memory_kills
	printf '%s %d %d\n' "$1" "$fixpoint_status" "$fixpoint_memory_kills"
}

# A line from the worker ends the command, and so does the worker's death.
fixpoint_watch() {
	trap '' HUP INT QUIT TERM
	while :; do
		read -r _
		kill -9 -1
	done
}

# Whatever is left must be gone before the marker says that the output is whole. BusyBox reaps
# orphans only while it waits for a child, hence the subshell, for which the watcher's end makes room.
fixpoint_end_the_rest() {
	kill -9 -1
	wait
	while kill -9 -1; do (:); done
}

fixpoint_count_memory_kills() {
	fixpoint_memory_kills=0
	for fixpoint_file in /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control; do
		[ -r "$fixpoint_file" ] || continue
		while read -r fixpoint_key fixpoint_value; do
			[ "$fixpoint_key" != oom_kill ] || fixpoint_memory_kills=$fixpoint_value
		done <"$fixpoint_file"
	done
}
