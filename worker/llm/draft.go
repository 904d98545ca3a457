package llm

import "github.com/tidwall/gjson"

// thoughts is where an Opaque holds the reasoning blocks that came just before its text or call.
const thoughts = "thoughts"

// draft gathers a reply that comes as a list of blocks. A reasoning block has to go back in its
// place, so it is kept with what follows it, and dropped if nothing does.
type draft struct {
	Message
	exchange *exchange
	// bound is the Bound of every Opaque.
	bound   bool
	pending []gjson.Result
}

func (d *draft) think(block gjson.Result) { d.pending = append(d.pending, block) }

func (d *draft) say(text string) {
	if d.Text != "" {
		text = "\n" + text
	}
	d.Text += text
	d.attach(&d.Opaque)
}

func (d *draft) call(id, name, arguments string) {
	call := Call{ID: id, Name: name, Arguments: arguments}
	d.attach(&call.Opaque)
	d.Calls = append(d.Calls, call)
}

func (d *draft) attach(to *Opaque) {
	for _, block := range d.pending {
		d.exchange.keep(to, thoughts+".-1", block)
		to.Bound = d.bound
	}
	d.pending = nil
}
