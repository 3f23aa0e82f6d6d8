# shellcheck shell=sh
# Waits until a test run has ended, and then stops the run's web servers and removes its folder.
# `run_folder.rs` starts this script once for each run.
#
#   $1  the run's folder. Its file `groups` lists the servers' process groups, one to a line.
#   $2  under nextest, nextest's process id. Without it, the standard input is a pipe from the test
#       process, and a line or the end of the input means that the run has ended.

# Find the standard tools whatever PATH the tests have, and survive the signals that end a run.
PATH="$PATH:/usr/bin:/bin"
trap '' INT TERM HUP

folder=$1

# Prints the ids of the processes whose environment has _MENDWRIGHT_RUN set to this run's folder.
# Each server is started with that variable and its children inherit it, so this also finds any that
# have left their server's process group. Prints nothing on systems without /proc.
marked_processes() {
    grep -lzxF "_MENDWRIGHT_RUN=$folder" /proc/[0-9]*/environ | cut -d/ -f3
}

# Sends the signal $1 to all servers. To `kill`, a negative number means a process group.
signal_servers() {
    for target in $(sed 's/^/-/' "$folder/groups") $(marked_processes); do
        kill -s "$1" -- "$target"
    done
}

# Succeeds if any process of a server is still there.
is_any_server_running() {
    if [ -d /proc/self ]; then
        [ -n "$(marked_processes)" ]
        return
    fi
    while read -r group; do
        kill -s 0 -- "-$group" && return
    done < "$folder/groups"
    return 1
}

if [ -n "$2" ]; then
    # Signal 0 only checks that the process exists.
    while kill -0 "$2"; do sleep 0.1; done
else
    read -r _
fi

if [ -s "$folder/groups" ]; then
    # The servers get two seconds to stop by themselves before they are killed.
    signal_servers TERM
    rounds=0
    while [ $((rounds += 1)) -le 40 ] && is_any_server_running; do sleep 0.05; done
    signal_servers KILL
fi
rm -rf -- "$folder"
