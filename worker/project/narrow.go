package project

import (
	"maps"
	"slices"
)

// links is how one project's folder relates to the others.
type links struct {
	// installer is the workspace root whose set-up installs the project, if it has one.
	installer string
	// needs are the folders of the projects whose changes can break this one.
	needs []string
}

// Affected returns the folders of the projects that hold the given files, and of those that depend
// on them, in the order of Tests. A file in no project, or no file at all, affects them all.
func (p Plan) Affected(paths []string) (dirs []string) {
	affected, all := map[string]bool{}, len(paths) == 0
	holders := map[string]bool{}
	for _, name := range paths {
		holders[holder(p.graph, name)] = true
	}
	for dir := range holders {
		reached := p.dependents(dir)
		all = all || !slices.ContainsFunc(p.Tests, func(s Step) bool { return reached[s.Dir] })
		maps.Copy(affected, reached)
	}
	for _, step := range p.Tests {
		if (all || affected[step.Dir]) && !slices.Contains(dirs, step.Dir) {
			dirs = append(dirs, step.Dir)
		}
	}
	return dirs
}

// dependents returns the projects that a change to one of dir's own files can break.
func (p Plan) dependents(dir string) map[string]bool {
	if dir == "" {
		return nil
	}
	changed, neededBy := []string{dir}, map[string][]string{}
	for other, l := range p.graph {
		// A workspace's own files, such as its lockfile, bear on every member.
		if l.installer == dir {
			changed = append(changed, other)
		}
		for _, need := range l.needs {
			neededBy[need] = append(neededBy[need], other)
		}
	}
	return reach(changed, func(dir string) []string { return neededBy[dir] })
}

// Only returns the plan for the projects in the given folders, with its Tests in that order. It
// keeps the set-up and build of what they depend on, of their workspace, and of the whole repository.
func (p Plan) Only(dirs []string) Plan {
	needed := reach(dirs, func(dir string) []string { return p.graph[dir].needs })
	for _, dir := range slices.Collect(maps.Keys(needed)) {
		needed[p.graph[dir].installer] = true
	}
	keep := func(steps []Step, configured bool, wanted func(dir string) bool) []Step {
		return slices.DeleteFunc(slices.Clone(steps), func(s Step) bool { return !wanted(s.Dir) && (!configured || s.Dir != ".") })
	}
	isNeeded := func(dir string) bool { return needed[dir] }
	only := p
	only.Setups = keep(p.Setups, p.Setup != nil, isNeeded)
	only.Builds = keep(p.Builds, p.Build != "", isNeeded)
	only.Lints = keep(p.Lints, p.Lint != nil, isNeeded)
	only.Tests = nil
	for i, dir := range dirs {
		if !slices.Contains(dirs[:i], dir) {
			only.Tests = append(only.Tests, keep(p.Tests, false, func(d string) bool { return d == dir })...)
		}
	}
	return only
}

// reach returns the folders in start and all that next leads to from them.
func reach(start []string, next func(string) []string) map[string]bool {
	seen := map[string]bool{}
	for _, dir := range dependenciesFirst(start, next) {
		seen[dir] = true
	}
	return seen
}

// dependenciesFirst lists the folders in start and all that next leads to, each after those that it leads to.
func dependenciesFirst(start []string, next func(string) []string) (order []string) {
	seen := map[string]bool{}
	var visit func(dirs []string)
	visit = func(dirs []string) {
		for _, dir := range dirs {
			if !seen[dir] {
				seen[dir] = true
				visit(next(dir))
				order = append(order, dir)
			}
		}
	}
	visit(start)
	return order
}
