from . import bonn as bonn
from ._simulate import simulate_epochs as simulate_epochs
