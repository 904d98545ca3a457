package config

import (
	"cmp"
	"context"
	"time"

	"github.com/fixpoint-agent/fixpoint/worker/environment"
	"github.com/fixpoint-agent/fixpoint/worker/repair"
	"github.com/fixpoint-agent/fixpoint/worker/sandbox"
)

// Repair holds the settings of every command that runs the pipeline.
type Repair struct {
	Data
	Model `group:"Model"`

	Sandbox       string `group:"Sandbox" env:"FIXPOINT_SANDBOX" placeholder:"KIND" help:"docker or bubblewrap; by default the first that works."`
	Image         string `group:"Sandbox" env:"FIXPOINT_IMAGE" placeholder:"IMAGE" help:"The image for repositories that name none."`
	MemoryMB      int64  `group:"Sandbox" name:"memory-mb" env:"FIXPOINT_MEMORY_MB" default:"4096" help:"Memory for one sandbox, in megabytes."`
	SetupNetwork  string `group:"Sandbox" env:"FIXPOINT_SETUP_NETWORK" placeholder:"NETWORK" help:"The Docker network for installing dependencies; by default the engine's bridge."`
	SetupCABundle string `group:"Sandbox" name:"setup-ca-bundle" env:"FIXPOINT_SETUP_CA_BUNDLE" placeholder:"FILE" help:"Certificates to trust while installing dependencies."`

	CommandTimeout   time.Duration `group:"Sandbox" env:"FIXPOINT_COMMAND_TIMEOUT" default:"2m" help:"Limit for one of the model's commands."`
	TestTimeout      time.Duration `group:"Sandbox" env:"FIXPOINT_TEST_TIMEOUT" default:"45m" help:"Limit for one test command."`
	SetupTimeout     time.Duration `group:"Sandbox" env:"FIXPOINT_SETUP_TIMEOUT" default:"20m" help:"Limit for one set-up command."`
	NecessityTimeout time.Duration `group:"Sandbox" env:"FIXPOINT_NECESSITY_TIMEOUT" default:"1m" help:"Limit for finding the hunks that no red test needs."`
}

// Pipeline checks the settings and returns a pipeline that has all but its sandbox.
func (r Repair) Pipeline() (repair.Pipeline, error) {
	dir, dirErr := r.Dir()
	model, modelErr := r.Open()
	budget, budgetErr := r.Budget()
	pipeline := repair.Pipeline{
		DataDir: dir, Image: r.Image, Model: model, Budget: budget, Redactor: Redactor(),
		Timeouts: repair.Timeouts{Command: r.CommandTimeout, Test: r.TestTimeout, Necessity: r.NecessityTimeout},

		Environment: environment.Settings{SetupTimeout: r.SetupTimeout},
	}
	return pipeline, cmp.Or(dirErr, modelErr, budgetErr, AboveZero("FIXPOINT_MEMORY_MB", r.MemoryMB),
		AboveZero("FIXPOINT_COMMAND_TIMEOUT", r.CommandTimeout), AboveZero("FIXPOINT_TEST_TIMEOUT", r.TestTimeout),
		AboveZero("FIXPOINT_SETUP_TIMEOUT", r.SetupTimeout))
}

// OpenSandbox gives a pipeline its sandbox, which the caller closes.
func (r Repair) OpenSandbox(ctx context.Context, pipeline *repair.Pipeline) (err error) {
	pipeline.Sandbox, err = sandbox.Open(ctx, sandbox.Options{
		Kind: r.Sandbox, DataDir: pipeline.DataDir, MemoryBytes: r.MemoryMB << 20, SetupNetwork: r.SetupNetwork, SetupCABundle: r.SetupCABundle,
	})
	return err
}
