def render(j):
    return ""
