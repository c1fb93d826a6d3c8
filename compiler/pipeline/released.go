package pipeline

import "fmt"

// followCommands serves callers that change a step's Command between Parse and Run: its Args are made anew from that.
func followCommands(g *Graph) (*Graph, error) {
	changed := map[*Step][]*Step{}
	for _, s := range g.Steps {
		if s.Command == s.parsed {
			continue
		}
		c := s.edited()
		var err error
		if c.Args, err = splitCommand(s.Command, g.Env); err != nil {
			return nil, fmt.Errorf("%w: %s", err, s.Command)
		}
		changed[s] = []*Step{c}
	}
	return g.replace(changed), nil
}
