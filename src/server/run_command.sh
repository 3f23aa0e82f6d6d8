# shellcheck shell=sh
# Runs one command of the `[web_server]` settings, and records its exit status. `run_folder.rs`
# starts this script as the leader of a new process group, which `end_run.sh` later kills.
#
#   $1  the user's command line
#   $2  the file to write the exit status to
#   $3  the file that lists the run's process groups

# Add this process group to the list before the command starts, and give up if that fails. Only the
# listed groups are killed when all the tests have finished.
echo $$ >> "$3" || exit

/bin/sh -c "$1"
echo $? > "$2"

# Stay alive until `end_run.sh` kills this group. Otherwise the system could give the group's id to
# an unrelated process, which `end_run.sh` would then kill.
exec sleep 2147483647
