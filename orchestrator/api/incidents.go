package api

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/fixpoint-agent/fixpoint/orchestrator/store"
	"github.com/fixpoint-agent/fixpoint/pkg/incident"
)

const (
	defaultIncidents, maxIncidents = 50, 200
	defaultEvents, maxEvents       = 500, 1000
)

var cursorForm = regexp.MustCompile(`^[0-9a-z]{0,32}$`)

// number reads a query parameter, and has answered if it returns false.
func number(c *gin.Context, name string, fallback, least int) (int, bool) {
	text := c.Query(name)
	if text == "" {
		return fallback, true
	}
	value, err := strconv.Atoi(text)
	if err != nil || value < least || value > math.MaxInt32 {
		reject(c, http.StatusBadRequest, fmt.Sprintf("%s must be a whole number from %d", name, least))
		return 0, false
	}
	return value, true
}

func (s server) listIncidents(c *gin.Context) {
	limit, ok := number(c, "limit", defaultIncidents, 1)
	if !ok {
		return
	}
	query := store.Query{Status: incident.Status(c.Query("status")), Before: c.Query("cursor"), Limit: min(limit, maxIncidents)}
	if query.Status != "" && !query.Status.Valid() {
		reject(c, http.StatusBadRequest, "status must be queued, running, awaiting_approval, completed, failed or cancelled")
		return
	}
	if !cursorForm.MatchString(query.Before) {
		reject(c, http.StatusBadRequest, `cursor must be the "next" of an earlier page`)
		return
	}
	page, more, err := s.Incidents.List(c.Request.Context(), query)
	if err != nil {
		fail(c, err)
		return
	}
	reply := gin.H{"incidents": page, "next": nil}
	if more {
		reply["next"] = page[len(page)-1].ID
	}
	c.JSON(http.StatusOK, reply)
}

// withIncident serves an action that is answered with the incident.
func withIncident(act func(context.Context, string) (incident.Incident, error)) gin.HandlerFunc {
	return func(c *gin.Context) {
		found, err := act(c.Request.Context(), c.Param("id"))
		if err != nil {
			fail(c, err)
			return
		}
		c.JSON(http.StatusOK, found)
	}
}

func (s server) timeline(c *gin.Context) {
	after, ok := number(c, "after", 0, 0)
	if !ok {
		return
	}
	limit, ok := number(c, "limit", defaultEvents, 1)
	if !ok {
		return
	}
	page, more, err := s.Incidents.Timeline(c.Request.Context(), c.Param("id"), int64(after), min(limit, maxEvents))
	if err != nil {
		fail(c, err)
		return
	}
	reply := gin.H{"events": page, "next": nil}
	if more {
		reply["next"] = page[len(page)-1].Seq
	}
	c.JSON(http.StatusOK, reply)
}

func (s server) report(c *gin.Context) {
	report, err := s.Incidents.Report(c.Request.Context(), c.Param("id"))
	if err != nil {
		fail(c, err)
		return
	}
	// Plain text, because a browser shows that, and downloads text/markdown.
	contentType := "text/plain; charset=utf-8"
	var content []byte
	switch c.Query("format") {
	case "", "markdown":
		content = []byte(report.Markdown)
	case "patch":
		content = report.Patch
	case "json":
		contentType, content = "application/json; charset=utf-8", report.Repair
	default:
		reject(c, http.StatusBadRequest, "format must be markdown, json or patch")
		return
	}
	if len(content) == 0 {
		reject(c, http.StatusNotFound, "the run left no such file")
		return
	}
	c.Data(http.StatusOK, contentType, content)
}
