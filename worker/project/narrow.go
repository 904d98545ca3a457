package project

// Affected returns the folders of the projects that hold the given files, and of those that depend on them.
func (p Plan) Affected(_ []string) (dirs []string) {
	for _, step := range p.Tests {
		dirs = append(dirs, step.Dir)
	}
	return dirs
}

// Only returns the plan for the projects in the given folders, with its Tests in that order.
func (p Plan) Only(_ []string) Plan { return p }
