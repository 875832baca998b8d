// Takes a browser that is signed in from the bare address to its session's
// pages. Local storage, unlike a cookie, belongs to this port alone.

const home = localStorage.getItem('home');
if (home) {
  const response = await fetch(home, { method: 'HEAD', headers: { 'X-Refresh': '1' } });
  if (response.ok) location.replace(home);
  else localStorage.removeItem('home');
}
