package api

import (
	"context"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"
)

const pingTimeout = 2 * time.Second

func (s server) health(c *gin.Context) {
	c.JSON(http.StatusOK, gin.H{"status": "ok", "version": s.Version})
}

// ready is open to anyone, so why a service is down goes only to the log.
func (s server) ready(c *gin.Context) {
	status, reply := http.StatusOK, gin.H{"status": "ok"}
	for name, service := range map[string]Pinger{"store": s.Store, "queue": s.Queue} {
		ctx, cancel := context.WithTimeout(c.Request.Context(), pingTimeout)
		err := service.Ping(ctx)
		cancel()
		reply[name] = "ok"
		if err != nil {
			_ = c.Error(err)
			status, reply[name], reply["status"] = http.StatusServiceUnavailable, "unavailable", "unavailable"
		}
	}
	c.JSON(status, reply)
}
