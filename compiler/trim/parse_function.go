package trim

// operator reads from `operator` on.
func (r *reader) operator(name int) (int, bool) {
	if r.at(name-1) != scope {
		r.qualifiers = nil
	}
	r.isOperator, r.arguments = true, span{}
	i := name + 1
	if r.at(i) == openParen {
		i = r.after(i)
	}
	for ; i < r.limit && r.at(i) != openParen; i = r.after(i) {
		switch r.at(i) {
		case semicolon: // using std::operator+;
			return i + 1, true
		case kwAuto:
			r.deduced = true
		case kwDecltype, openBrace:
			return 0, false
		}
	}
	return r.signature(i, name)
}

// parenthesis reads what is either a list of parameters, or a declarator as in `void (*handler)(int)`.
func (r *reader) parenthesis(i, name int) (int, bool) {
	end := r.after(i)
	isConstructor := name >= 0 && (r.at(name) == r.class || r.at(name) == r.qualifier())
	isDeclarator := name < 0 || r.at(i+1) == pointer || r.at(i+1) == logical || r.at(end) == openParen ||
		r.at(end) == openSquare && r.at(end+1) != openSquare || r.typeNames < 2 && !isConstructor && r.at(end) != arrow
	if !isDeclarator {
		if r.declare(name); r.typeNames < 2 && !isConstructor {
			r.className = r.at(name) // a deduction guide goes with its class
		}
		return r.signature(i, name)
	}
	r.declare(name)
	r.declareAll(span{i, end})
	r.qualifiers, r.arguments, r.hasDeclarator = nil, span{}, true
	for j := i; j < end; j++ { // (operator+) or (X::f), where the names do not say what it belongs to
		r.always = r.always || r.at(j) == kwOperator || r.at(j) == scope && !r.isAlias && r.at(j+1) != pointer
	}
	// Where this is a function after all, its body is left alone.
	return r.rest(end, &function{})
}

// signature reads a function from its parameters on. A variable with arguments, `Foo x(1);`, passes for one.
func (r *reader) signature(parameters, name int) (int, bool) {
	f := &function{
		name: name, class: r.class, parameters: span{parameters + 1, r.after(parameters) - 1},
		isTemplate: r.isTemplate, isVirtual: r.isVirtual, isFriend: r.isFriend,
	}
	for i := f.parameters.from; i < f.parameters.to; i = r.after(i) {
		f.isTemplate = f.isTemplate || r.at(i) == kwAuto
	}
	next, ended := r.rest(r.after(parameters), f)
	f.traits, f.evaluated = r.declaration.traits, r.isConstexpr || r.isFriend || r.deduced
	if ended {
		r.function = f
	}
	return next, ended
}

// rest reads what follows a function's parameters. It ends the declaration, unless a comma starts another.
func (r *reader) rest(i int, f *function) (next int, ended bool) {
	for i > 0 && i < r.limit {
		switch r.at(i) {
		case semicolon:
			return i + 1, true
		case comma:
			r.qualifiers, r.hasSeveral = nil, true
			return i + 1, false
		case assign:
			i, r.hasInitialiser = r.initialiser(i), true
		case kwAttribute:
			i = r.attribute(i + 1)
		case kwRequires:
			i = r.requirement(i)
		case arrow:
			r.deduced, i = false, i+1
		case kwAuto:
			r.deduced, i = true, i+1
		case kwDecltype:
			r.deduced, i = r.deduced || r.at(i+2) == kwAuto, i+1
		case less:
			i = r.angles(i, r.limit)
		case colon:
			i = r.memberInitialisers(i + 1)
		case openBrace:
			f.body, r.hasInitialiser = span{i, r.after(i)}, true
			return f.body.to, true
		case kwTry, kwTemplate, kwNamespace, greater:
			if r.at(i-1) != scope {
				return 0, false
			}
			i++
		case kwClass: // unless it starts a return type, what came before was no function
			if r.at(i-1) != arrow && r.at(i-1) != kwConst {
				return 0, false
			}
			i++
		default:
			i = r.after(i)
		}
	}
	return 0, false
}

// memberInitialisers steps over a constructor's list to its body, or returns 0.
func (r *reader) memberInitialisers(i int) int {
	for i > 0 && i < r.limit && r.at(i) != semicolon {
		switch before := r.at(i - 1); {
		case r.at(i) == less:
			i = r.angles(i, r.limit)
		case r.at(i) == kwDecltype:
			i = r.after(r.after(i + 1))
		case r.at(i) == openBrace && before < firstName && before != greater:
			return i
		default:
			i = r.after(i)
		}
	}
	return 0
}
