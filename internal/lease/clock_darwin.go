package lease

import "golang.org/x/sys/unix"

const uptimeClock = unix.CLOCK_UPTIME_RAW
