# Prints the pushed workload of tenant $1 for start-agents, once it has been stamped.
sleep 1 # polls less often, which leaves the processor to the emulator
manifest=$(git -C "$REMOTE" show "main:$1/web/workload.yaml")
case $manifest in
*"$1-web-info"*) echo "$manifest" ;;
*) exit 1 ;;
esac
