package main

import (
	"context"
	"os"

	"github.com/fixpoint-agent/fixpoint/internal/config"
	"github.com/fixpoint-agent/fixpoint/internal/doctor"
)

type doctorCommand struct {
	Folder string `arg:"" name:"dir" optional:"" type:"existingdir" help:"The checkout to set up and test; by default this folder, if it is one."`
	Test   string `placeholder:"CMD" help:"The test command, in place of the repository's."`
	config.Repair
	config.GitHub `group:"GitHub"`
}

func (c doctorCommand) Run(ctx context.Context) error {
	if _, err := os.Stat(".git"); err == nil && c.Folder == "" {
		c.Folder = "."
	}
	if !(doctor.Doctor{Repair: c.Repair, GitHub: c.GitHub, Dir: c.Folder, Test: c.Test, Stdout: os.Stdout}).Run(ctx) {
		return errNoFix
	}
	return nil
}
