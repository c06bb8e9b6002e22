{-# OPTIONS --guardedness #-}

-- Effects as possibly infinite streams of calls to C, and the calls that every board has.
module Foreign where

open import Agda.Builtin.Bool public
open import Agda.Builtin.List public
open import Agda.Builtin.Nat public
open import Agda.Builtin.String public
open import Agda.Builtin.Unit public

postulate
  -- A foreign function with its arguments, which gives an A when it is called.
  Call : Set → Set
  -- What `main` is.
  Program : Set

record Stream (A : Set) : Set₁

data Step (A : Set) : Set₁ where
  done : A → Step A
  call : {B : Set} → Call B → (B → Stream A) → Step A

record Stream A where
  coinductive
  field step : Step A

open Stream public

return : {A : Set} → A → Stream A
step (return x) = done x

perform : {A : Set} → Call A → Stream A
step (perform c) = call c return

infixl 1 _>>=_ _>>_

_>>=_ : {A B : Set} → Stream A → (A → Stream B) → Stream B
step (s >>= f) with step s
... | done x = step (f x)
... | call c resume = call c λ x → resume x >>= f

_>>_ : {A B : Set} → Stream A → Stream B → Stream B
s >> next = s >>= λ _ → next

private
  postulate
    finish : Program
    issue : {A : Set} → Call A → (A → Program) → Program

{-# COMPILE Lambda finish = Done 0 #-}
{-# COMPILE Lambda issue = \_ c resume. c resume #-}

{-# NON_TERMINATING #-}
run : Stream ⊤ → Program
run s with step s
... | done _ = finish
... | call c resume = issue c λ x → run (resume x)

postulate
  putLine : String → Call ⊤
  gpioOutput gpioWrite : Nat → Bool → Call ⊤
  gpioRead : Nat → Call Bool
  sleepMs : Nat → Call ⊤

{-# COMPILE Lambda putLine = putLine #-}
{-# COMPILE Lambda gpioOutput = gpioOutput #-}
{-# COMPILE Lambda gpioWrite = gpioWrite #-}
{-# COMPILE Lambda gpioRead = gpioRead #-}
{-# COMPILE Lambda sleepMs = sleepMs #-}
