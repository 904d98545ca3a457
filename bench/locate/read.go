package main

import (
	"encoding/json"
	"os"

	"github.com/fixpoint-agent/fixpoint/pkg/failure"
)

type readCommand struct {
	Log *os.File `arg:""`
}

func (c readCommand) Run() error {
	found, _, err := failure.Read(c.Log)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(found)
}
